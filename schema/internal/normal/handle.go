package normal

// Handle keeps a form inside an exported type and out of that type's API. Only
// [FormOf] gets it back, and only the packages under schema can import that.
type Handle struct{ form *Form }

// NewHandle returns a handle to embed.
func NewHandle(f *Form) Handle { return Handle{f} }

// FormOf returns the form of a value that embeds a [Handle].
func FormOf(holder interface{ heldForm() *Form }) *Form { return holder.heldForm() }

func (h Handle) heldForm() *Form { return h.form }
