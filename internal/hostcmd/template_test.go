package hostcmd

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func declare(tb testing.TB, text string) (*Tool, error) {
	tb.Helper()
	d := Declaration{Description: "A tool.", Program: "x"}
	if err := toml.Unmarshal([]byte(text), &d); err != nil {
		tb.Fatal(err)
	}
	return Declare("tool", d)
}

func mustDeclare(tb testing.TB, text string) *Tool {
	tb.Helper()
	t, err := declare(tb, text)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func TestBadDeclarations(t *testing.T) {
	const uses = "args = ['{p}']\nparams.p = "
	for text, want := range map[string]string{
		"description = ' '":                      "description: say what",
		"program = ''":                           "program: name the program",
		"program = 'git log'":                    "program: give the program alone",
		"program = './run.sh'":                   "program: a relative path",
		"timeout_s = -1":                         "timeout_s: give 1 to",
		"args = ['{typo}']":                      "args: {typo} is not a parameter",
		"args = [1]":                             "args: each item is text",
		"args = [[['a']]]":                       "args: each item is text",
		"args = ['--{p}']\nparams.p = {}":        "args: in \"--{p}\" the caller would choose the option",
		"args = ['-{p}']\nparams.p = {}":         "args: in \"-{p}\" the caller would choose the option",
		"params.p = {}":                          "params.p: args has no {p}",
		"params.cwd = {}":                        "params.cwd: every tool has",
		"params.'a b' = {}":                      "params.a b: a name is",
		uses + "{type = 'file'}":                 "params.p.type: choose from",
		uses + "{enum = []}":                     "params.p.enum: ",
		uses + "{pattern = 'a)|(b'}":             "params.p.pattern: error parsing",
		uses + "{min = 1}":                       "params.p.min: ",
		uses + "{type = 'number', max = inf}":    "params.p.max: ",
		uses + "{type = 'number', min=2, max=1}": "params.p.max: it is less than min",
		uses + "{flag = '-v'}":                   "params.p.flag: ",
		uses + "{enum = ['a'], default = 'b'}":   "params.p.default: must be one of",
		uses + "{type = 'integer', default=1.5}": "params.p.default: must be a whole number",
		uses + "{default = ['a']}":               "params.p.default: ",
	} {
		_, err := declare(t, text)
		if _, ok := errors.AsType[*DeclarationError](err); !ok || !strings.Contains(err.Error(), "tools.tool."+want) {
			t.Errorf("%s: want an error with %q, got: %v", text, want, err)
		}
	}
}

func TestProgramsOwnBracesStay(t *testing.T) {
	fixed := []string{"@{upstream}", "HEAD^{tree}", "%{http_code}", "{{range .Items}}{{.Name}}{{end}}", "{}", `{"a": 1}`, ""}
	args, err := mustDeclare(t, "args = ['"+strings.Join(fixed, "', '")+"']").template.fill(nil)
	if err != nil || !slices.Equal(args, fixed) {
		t.Errorf("got %q, %v", args, err)
	}
}

func TestOnlyAChoiceMayBeAnOption(t *testing.T) {
	tool := mustDeclare(t, "args = ['{mode}{name}']\nparams = { mode = { enum = ['--', '--tag='] }, name = {} }")
	if args, err := tool.template.fill(map[string]string{"mode": "--tag=", "name": "-a"}); err != nil || args[0] != "--tag=-a" {
		t.Errorf("got %q, %v", args, err)
	}
	if args, err := tool.template.fill(map[string]string{"mode": "--", "name": "exec"}); err == nil {
		t.Errorf("got %q", args)
	}
}

const everyPosition = "args = ['run', '{a}', ['-m', '{b}'], '--x={c}', '{a}:{c}']\nparams = { a = {}, b = {}, c = {} }"

// checkFill holds that a value is one argument, arrives as it is, and starts no option.
func checkFill(t *testing.T, tool *Tool, a, b, c string) {
	t.Helper()
	want := []string{"run"}
	add := func(present bool, args ...string) {
		if present {
			want = append(want, args...)
		}
	}
	add(a != "", a)
	add(b != "", "-m", b)
	add(c != "", "--x="+c)
	add(a != "" && c != "", a+":"+c)
	args, err := tool.template.fill(map[string]string{"a": a, "b": b, "c": c})
	if refused := isOption(a) || isOption(b); refused != (err != nil) || !refused && !slices.Equal(args, want) {
		t.Errorf("%q, %q, %q: got %q, %v", a, b, c, args, err)
	}
}

func TestValuesStayValues(t *testing.T) {
	tool, random := mustDeclare(t, everyPosition), rand.New(rand.NewPCG(3, 4))
	value := func() string {
		return jumble(random, "-", " ", "{b}", "{c}", "$1", "'", `"`, "\n", ";", "x", "=", "é")
	}
	for range 20_000 {
		checkFill(t, tool, value(), value(), value())
	}
}

func FuzzValues(f *testing.F) {
	tool := mustDeclare(f, everyPosition)
	f.Add("{b}", "two words", "--exec")
	f.Add("", "-x", "")
	f.Fuzz(func(t *testing.T, a, b, c string) { checkFill(t, tool, a, b, c) })
}

// FuzzTemplate holds that whatever word a declaration has, a value cannot name a long option.
func FuzzTemplate(f *testing.F) {
	f.Add("--x={p}", "a")
	f.Add("{{p}}-{p}", "--")
	f.Fuzz(func(t *testing.T, text, value string) {
		tool, err := Declare("tool", Declaration{Description: "A tool.", Program: "x", Args: []any{text}, Params: map[string]Parameter{"p": {}}})
		if err != nil {
			return
		}
		args, _ := tool.template.fill(map[string]string{"p": value})
		for _, arg := range args {
			if name, _, _ := strings.Cut(arg, "="); len(args) > 1 || strings.HasPrefix(arg, "--") && !strings.HasPrefix(text, name+"=") {
				t.Errorf("%q with %q: got %q", text, value, args)
			}
		}
	})
}
