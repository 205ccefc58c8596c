package jsonvalue

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// Decimal is an exact number: sign × digits × 10^exponent, where digits neither
// starts nor ends with a zero.
type Decimal struct {
	sign     int
	digits   string
	exponent int
}

// Decimal returns the value of a number.
func (v *Value) Decimal() Decimal {
	d := Decimal{sign: 1}
	text, negative := strings.CutPrefix(v.Text, "-")
	if negative {
		d.sign = -1
	}
	if e := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')); e >= 0 {
		d.exponent, _ = strconv.Atoi(text[e+1:]) // Parse has checked it.
		text = text[:e]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	d.digits = strings.TrimRight(digits, "0")
	if d.digits == "" {
		return Decimal{}
	}
	d.exponent += len(digits) - len(d.digits) - len(fraction)
	return d
}

// IsInteger reports whether v is a number with no fraction, such as 1 or 1.0.
func (v *Value) IsInteger() bool {
	return v.Kind == Number && (isWhole(v.Text) || v.Decimal().IsInteger())
}

// isWhole reports whether a number is written with no point and no exponent.
func isWhole(text string) bool { return !strings.ContainsAny(text, ".eE") }

// Sign is -1, 0 or 1.
func (d Decimal) Sign() int { return d.sign }

// IsInteger reports whether d has no fraction.
func (d Decimal) IsInteger() bool { return d.exponent >= 0 }

// Compare returns -1, 0 or 1 as d is less than, equal to or greater than e.
func (d Decimal) Compare(e Decimal) int {
	if d.sign != e.sign {
		return cmp.Compare(d.sign, e.sign)
	}
	magnitude := cmp.Compare(len(d.digits)+d.exponent, len(e.digits)+e.exponent)
	return d.sign * cmp.Or(magnitude, strings.Compare(d.digits, e.digits))
}

// IsMultipleOf reports whether d divided by step, which is not zero, is an integer.
func (d Decimal) IsMultipleOf(step Decimal) bool {
	if d.sign == 0 {
		return true
	}
	if d.exponent < step.exponent {
		return false // d has a digit further right than any multiple can.
	}
	if step.digits == "1" {
		return true // A power of ten, as for money.
	}
	n, _ := new(big.Int).SetString(d.digits, 10)
	modulus, _ := new(big.Int).SetString(step.digits, 10)
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.exponent-step.exponent)), modulus)
	return n.Mul(n, scale).Mod(n, modulus).Sign() == 0
}

// maxZeros is how many zeros a canonical number spells out before it takes an exponent.
const maxZeros = 20

func (d Decimal) append(dst []byte) []byte {
	if d.sign == 0 {
		return append(dst, '0')
	}
	if d.sign < 0 {
		dst = append(dst, '-')
	}
	switch point := len(d.digits) + d.exponent; {
	case d.exponent > maxZeros || point < -maxZeros:
		return strconv.AppendInt(append(append(dst, d.digits...), 'e'), int64(d.exponent), 10)
	case d.exponent >= 0:
		return append(append(dst, d.digits...), strings.Repeat("0", d.exponent)...)
	case point > 0:
		return append(dst, d.digits[:point]+"."+d.digits[point:]...)
	default:
		return append(dst, "0."+strings.Repeat("0", -point)+d.digits...)
	}
}
