package approval

import (
	"reflect"
	"testing"
)

func TestReplyIsRead(t *testing.T) {
	for text, want := range map[string]Decision{
		`{"approved": true}` + "\n":                                    {Approved: true, DecidedBy: "port"},
		`{"approved": false, "reason": "no", "decided_by": "finance"}`: {Reason: "no", DecidedBy: "finance"},
		`{"approved": true, "edited_arguments": null, "reason": null}`: {Approved: true, DecidedBy: "port"},
		`{"edited_arguments": {"n":1.10}, "approved": true}`: {
			Approved: true, EditedArguments: []byte(`{"n":1.10}`), DecidedBy: "port",
		},
	} {
		if got, err := ParseDecision([]byte(text), "port"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", text, got, err)
		}
	}
}

func TestAnUnclearReplyApprovesNothing(t *testing.T) {
	for _, text := range []string{
		``, `true`, `null`, `{}`, `[{"approved":true}]`, `{"approved":true`,
		`{"approved":"true"}`, `{"approved":1}`, `{"approved":null}`, `{"Approved":true}`,
		`{"approved":false,"approved":true}`, `{"approved":true}{"approved":false}`, `ok {"approved":true}`,
		`{"approved":true,"edited_args":{}}`, `{"approved":true,"edited_arguments":"{}"}`,
		`{"approved":true,"reason":1}`,
	} {
		if got, err := ParseDecision([]byte(text), "port"); err == nil || got.Approved {
			t.Errorf("%s gives %+v, %v", text, got, err)
		}
	}
}
