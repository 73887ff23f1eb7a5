package redact

import (
	"strings"
	"testing"

	"gemini-bridge/internal/fault"
)

func TestRestore(t *testing.T) {
	const path = "/p/app.yml"
	f := newFaker(1)
	password, body := f.password(), f.keyLines()
	original := "user: app\npassword: " + password + "\nnote: was " + password + "\ndoc: '[masked:0123abcd]'\n" + keyForms["YAML"](body)
	m := newFilter().Mask(path, original)
	mask := maskPattern().FindString(m.Text)
	foreign := maskPattern().FindString(newFilter().Mask("/p/other.yml", original).Text)

	for _, c := range []struct {
		name, from, to string
		refused        bool
	}{
		{"an edit nearby", "user: app", "user: web\nport: 1", false},
		{"a name that still marks it", "password:", "db_secret:", false},
		{"quotes", "password: " + mask, `password: "` + mask + `"`, false},
		{"a copy", "user: app", "user: " + mask, false},
		{"one use deleted", "note: was " + mask + "\n", "", false},
		{"every use replaced by a reference", mask + "\nnote: was " + mask, "${DB_PASSWORD}", false},
		{"a copy of literal text", "user: app", "user: '[masked:0123abcd]'", false},
		{"a credential of the model's", "user: app", "token: " + f.github(), false},
		{"the word in another sense", "user: app", "user: '[masked]'", false},

		{"a name that does not mark it", "password:", "colour:", true},
		{"the assignment deleted", "password: " + mask + "\n", "", true},
		{"the value split from its name", "password: ", "password:\nx: ", true},
		{"the value made into an example", "password: ", "password: your ", true},
		{"the BEGIN line deleted", armor("BEGIN", "RSA PRIVATE KEY"), "", true},
		{"the key made into a certificate", "BEGIN RSA PRIVATE KEY", "BEGIN CERTIFICATE", true},
		{"another file's mask", "user: app", "user: " + foreign, true},
		{"wrong digits", "was " + mask, "was [masked:00000000]", true},
		{"upper case", "was " + mask, "was " + strings.ToUpper(mask), true},
		{"the first half", "was " + mask, "was " + mask[:11], true},
		{"only the prefix", "was " + mask, "was " + maskPrefix, true},
		{"the second half", "was " + mask, "was " + mask[11:], true},
		{"a split mask", "was " + mask, "was " + mask[:4] + "\n" + mask[4:], true},
		{"an imitation", "was " + mask, "was [masked]", true},
		{"another imitation", "was " + mask, "was <REDACTED>", true},
		{"stars", "was " + mask, `was "********"`, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := m.Restore(path, strings.Replace(m.Text, c.from, c.to, 1))
			if c.refused {
				if !fault.Is(err, fault.Denied) || got != "" || strings.Contains(err.Error(), password) || strings.Contains(err.Error(), body[0]) {
					t.Errorf("got %q, %v", got, err)
				}
				return
			}
			unmask := strings.NewReplacer(mask, password).Replace
			if want := strings.Replace(original, unmask(c.from), unmask(c.to), 1); err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestRestoreAfterAMove(t *testing.T) {
	original := "password: " + newFaker(2).password() + "\n"
	m := newFilter().Mask("/p/a.yml", original)
	if got, err := m.Restore("/p/conf/b.yaml", m.Text); err != nil || got != original {
		t.Errorf("to other settings: got %q, %v", got, err)
	}
	if _, err := m.Restore("/p/a.go", m.Text); !fault.Is(err, fault.Denied) {
		t.Errorf("to code: got %v", err)
	}
}

func TestANewFileTakesNoMask(t *testing.T) {
	filter := newFilter()
	text := filter.Mask("/p/a", newFaker(3).github()).Text
	if _, err := filter.Mask("/p/b", "").Restore("/p/b", text); !fault.Is(err, fault.Denied) {
		t.Errorf("got %v", err)
	}
}

func TestTheModelCanEditWhatItTyped(t *testing.T) {
	const path = "/p/a_test.py"
	f, filter := newFaker(4), newFilter()
	users, typed := "secret = '"+f.password()+"'\n", "password = '"+f.password()+"'\n"
	m := filter.Mask(path, users)
	saved, err := m.Restore(path, m.Text+typed)
	if err != nil {
		t.Fatal(err)
	}
	if got := shown(filter.Mask("/p/other.py", saved)); got != "secret = '§'\npassword = '§'\n" {
		t.Errorf("another file is shown as %q", got)
	}
	m = filter.Mask(path, saved)
	if got := shown(m); got != "secret = '§'\n"+typed {
		t.Errorf("the file is shown as %q", got)
	}
	if _, err := m.Restore(path, strings.Replace(m.Text, "password", "colour", 1)); err != nil {
		t.Error(err)
	}
}

func TestTypingAroundAMaskDoesNotMakeItTheModels(t *testing.T) {
	const path = "/p/a.py"
	password, filter := newFaker(5).password(), newFilter()
	m := filter.Mask(path, "password = '"+password+"'")
	saved, err := m.Restore(path, strings.Replace(m.Text, "]", "]more", 1))
	if got := shown(filter.Mask(path, saved)); err != nil || got != "password = '§'" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAMoveExemptsOnlyWhatTheModelTyped(t *testing.T) {
	const from, to = "/p/notes.txt", "/p/app.yml"
	filter := newFilter()
	// A plain word counts as a password only in settings.
	users, typed := "password: sword"+"fish\n", "secret: "+newFaker(6).password()+"\n"
	saved, err := filter.Mask(from, users).Restore(from, users+typed)
	if err != nil {
		t.Fatal(err)
	}
	m := filter.Mask(from, saved)
	if _, err := m.Restore(to, m.Text); err != nil {
		t.Fatal(err)
	}
	if got := shown(filter.Mask(to, saved)); got != "password: §\n"+typed {
		t.Errorf("the moved file is shown as %q", got)
	}
}

func TestAMoveEndsTheExemptionsOfItsTarget(t *testing.T) {
	const from, to = "/p/a.yml", "/p/b.yml"
	filter, text := newFilter(), "password: "+newFaker(7).password()
	if _, err := filter.Mask(to, "").Restore(to, text); err != nil {
		t.Fatal(err)
	}
	m := filter.Mask(from, text)
	if _, err := m.Restore(to, m.Text); err != nil {
		t.Fatal(err)
	}
	if got := shown(filter.Mask(to, text)); got != "password: §" {
		t.Errorf("the moved file is shown as %q", got)
	}
}
