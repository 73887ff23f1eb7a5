package compat

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

func TestExtraArgsAreParsed(t *testing.T) {
	for given, want := range map[string]extraArgs{
		"":            {model: "flash"},
		"-m pro -d":   {model: "pro", debug: true},
		"--model=pro": {model: "pro"},
		"--include-directories a,b --include-directories=c": {model: "flash", includeDirs: []string{"a", "b", "c"}},
		"-c --proxy http://proxy.example:3128":              {model: "flash", checkpointing: true, proxy: "http://proxy.example:3128"},
	} {
		got, err := RunOptions{Model: "flash", ExtraArgs: strings.Fields(given)}.parseExtraArgs()
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(extraArgs{})); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", given, err, diff)
		}
	}
}

func TestOtherExtraArgsAreRefused(t *testing.T) {
	for given, want := range map[string]string{
		"--yolo":          "unknown flag: --yolo",
		"--help":          "cannot have --help",
		"--model":         "needs an argument",
		"-- --yolo":       `"--yolo", which is no flag`,
		"--proxy example": "is not an address",
	} {
		_, err := RunOptions{ExtraArgs: strings.Fields(given)}.parseExtraArgs()
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", given, err, want)
		}
	}
}

func TestApprovalDecidesAccessExceptForASearch(t *testing.T) {
	for approval, want := range map[ApprovalOptions]workspace.Access{
		{}:                                    workspace.Read,
		{ApprovalMode: "auto_edit"}:           workspace.Edit,
		{ApprovalMode: "yolo"}:                workspace.Full,
		{Yolo: true}:                          workspace.Full,
		{ApprovalMode: "default", Yolo: true}: workspace.Read,
	} {
		p := Prompt{Approval: approval, Options: RunOptions{IncludeDirs: []string{"lib"}}}
		if got := p.request(extraArgs{}).Access; got != want {
			t.Errorf("%+v gives %s access, want %s", approval, got, want)
		}
		p.SearchOnly = true
		if got := p.request(extraArgs{}); got.Access != workspace.Read || got.IncludeDirs != nil {
			t.Errorf("%+v lets a search reach further: %+v", approval, got)
		}
	}
}
