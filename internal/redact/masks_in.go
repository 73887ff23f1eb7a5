package redact

// Masks returns all that has the form of a mask in text.
func Masks(text string) []string { return maskPattern().FindAllString(text, -1) }
