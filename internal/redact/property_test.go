package redact

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

var ordinaryLines = []string{"", "# settings", "port = 8080", "return nil", "caf\xe9 ☕", "see [masked:0123abcd] and [masked]", "}"}

// file returns a text with credentials planted among ordinary lines.
func (f faker) file() (path, text string, planted []string) {
	name := pick(f, slices.Sorted(maps.Keys(passwordForms)))
	var parts []string
	plant := func(form, value string) {
		parts, planted = append(parts, strings.ReplaceAll(form, "§", value)), append(planted, value)
	}
	for range 1 + f.IntN(6) {
		parts = append(parts, pick(f, ordinaryLines))
		switch f.IntN(5) {
		case 0:
			plant(pick(f, passwordForms[name]), f.password())
		case 1:
			plant(pick(f, passwordForms[name])+"\nit was §", f.alnum(24))
		case 2:
			plant(pick(f, tokenForms), f.alnum(40))
		case 3:
			plant("use(§)", pick(f, []string{f.github(), f.google()}))
		case 4:
			body := f.keyLines()
			parts, planted = append(parts, keyForms[pick(f, slices.Sorted(maps.Keys(keyForms)))](body)), append(planted, body...)
		}
	}
	return "/p/" + name, strings.Join(parts, pick(f, []string{"\n", "\r\n"})), planted
}

// edit makes one careless change to a text.
func (f faker) edit(text string) string {
	lines := strings.SplitAfter(text, "\n")
	i, j, at := f.IntN(len(lines)), f.IntN(len(lines)), f.IntN(len(text)+1)
	switch f.IntN(5) {
	case 0:
		lines[i] = ""
	case 1:
		lines[i], lines[j] = lines[j], lines[i]
	case 2:
		lines[i] += lines[j]
	case 3:
		return text[:at] + text[min(len(text), at+f.IntN(12)):]
	case 4:
		return text[:at] + pick(f, []string{"\n", " ", `"`, "x", "${a}", "example"}) + text[at:]
	}
	return strings.Join(lines, "")
}

func checkRoundTrip(t *testing.T, filter *Filter, path, text string) Masked {
	t.Helper()
	m := filter.Mask(path, text)
	if got, err := m.Restore(path, m.Text); err != nil || got != text {
		t.Errorf("%q came back as %q, %v", text, got, err)
	}
	breaks := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r != '\r' && r != '\n' }), "")
	}
	if breaks(m.Text) != breaks(text) {
		t.Errorf("the line breaks of %q changed: %q", text, m.Text)
	}
	var changed []int
	before := strings.Split(text, "\n")
	for i, line := range strings.Split(m.Text, "\n") {
		if i >= len(before) || line != before[i] {
			changed = append(changed, i+1)
		}
	}
	if !slices.Equal(m.Lines, changed) {
		t.Errorf("Lines = %v, but %v changed", m.Lines, changed)
	}
	return m
}

// checkEdit checks that an edit is refused, or else shows no value more often than the model wrote it.
func checkEdit(t *testing.T, m Masked, path, edited string) (accepted bool) {
	t.Helper()
	saved, err := m.Restore(path, edited)
	if err != nil {
		if !fault.Is(err, fault.Denied) {
			t.Errorf("the error is of the wrong kind: %v", err)
		}
		return false
	}
	for _, filter := range []*Filter{m.filter, newFilter()} {
		next := shown(filter.Mask(path, saved))
		for _, s := range m.secrets {
			if strings.Count(next, s.value) > strings.Count(edited, s.value) && !strings.Contains(s.value, "§") {
				t.Errorf("after the edit %q, the model sees %q in %q", edited, s.value, next)
			}
		}
	}
	return true
}

func TestPlantedCredentialsStayHidden(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(300) {
		f := newFaker(seed)
		path, text, planted := f.file()
		m := checkRoundTrip(t, newFilter(), path, text)
		for _, value := range planted {
			if strings.Contains(m.Text, value) {
				t.Errorf("%q is in %q", value, m.Text)
			}
		}
		for range 5 {
			outcomes[checkEdit(t, m, pick(f, []string{path, path, path, "/p/moved.go", "/p/moved"}), f.edit(f.edit(m.Text)))]++
		}
		if t.Failed() {
			t.Fatalf("seed %d, %s", seed, path)
		}
	}
	if outcomes[true] < 100 || outcomes[false] < 100 {
		t.Errorf("the edits are one-sided: %v", outcomes)
	}
}

func FuzzMask(fuzz *testing.F) {
	for seed := range uint64(60) {
		path, text, _ := newFaker(seed).file()
		fuzz.Add(path, text)
	}
	fuzz.Fuzz(func(t *testing.T, path, text string) { checkRoundTrip(t, newFilter(), path, text) })
}

// FuzzRestore replaces a part of the masked text of a generated file.
func FuzzRestore(fuzz *testing.F) {
	for seed := range uint64(20) {
		fuzz.Add(seed, uint16(seed*7), uint8(seed), "colour = ")
	}
	fuzz.Fuzz(func(t *testing.T, seed uint64, at uint16, length uint8, insert string) {
		path, text, _ := newFaker(seed).file()
		m := newFilter().Mask(path, text)
		start := int(at) % (len(m.Text) + 1)
		checkEdit(t, m, path, m.Text[:start]+insert+m.Text[min(len(m.Text), start+int(length)):])
	})
}
