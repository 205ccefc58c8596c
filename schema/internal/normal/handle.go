package normal

// Handle keeps a form inside an exported type and out of that type's API. Only
// [Reveal] gets it back, and only the packages under schema can import that.
type Handle struct{ form *Form }

// Hide returns a handle to embed.
func Hide(f *Form) Handle { return Handle{f} }

// Reveal returns the form of a value that embeds a [Handle].
func Reveal(holder interface{ reveal() *Form }) *Form { return holder.reveal() }

func (h Handle) reveal() *Form { return h.form }
