package tools

import (
	"errors"
	"io"
	"net/url"

	"github.com/spf13/pflag"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/web"
	"gemini-bridge/internal/workspace"
)

// runOptions are the arguments that every wrapper of a prompt takes.
type runOptions struct {
	Model       string   `json:"model,omitempty" jsonschema:"auto, pro, flash, flash-lite or a full name."`
	IncludeDirs []string `json:"include_dirs,omitempty" jsonschema:"More folders that Gemini may use."`
	ExtraArgs   []string `json:"extra_args,omitempty" jsonschema:"Only --model, --include-directories, --debug and, at full access, --proxy."`
	TimeoutS    float64  `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
}

// approvalOptions ask for an access level in the CLI's terms.
type approvalOptions struct {
	ApprovalMode  string `json:"approval_mode,omitempty" jsonschema:"default reads, auto_edit also writes files, yolo also runs any command as the user."`
	Yolo          bool   `json:"yolo,omitempty" jsonschema:"The same as approval_mode yolo, if that is left out."`
	Checkpointing bool   `json:"checkpointing,omitempty" jsonschema:"Has no effect."`
}

func (t tool) chooseApprovalMode() tool {
	return t.choose("approval_mode", "default", "auto_edit", "yolo")
}

func (a approvalOptions) access() workspace.Access {
	switch {
	case a.ApprovalMode == "auto_edit":
		return workspace.Edit
	case a.ApprovalMode == "yolo", a.ApprovalMode == "" && a.Yolo:
		return workspace.Full
	}
	return workspace.Read
}

// extraArgs are the CLI's flags that have a meaning here. None reaches the CLI as typed.
type extraArgs struct {
	model, proxy         string
	includeDirs          []string
	debug, checkpointing bool
}

func (o runOptions) parseExtraArgs() (extra extraArgs, err error) {
	flags := pflag.NewFlagSet("extra_args", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&extra.model, "model", "m", o.Model, "")
	flags.StringSliceVar(&extra.includeDirs, "include-directories", nil, "")
	flags.BoolVarP(&extra.debug, "debug", "d", false, "")
	flags.StringVar(&extra.proxy, "proxy", "", "")
	flags.BoolVarP(&extra.checkpointing, "checkpointing", "c", false, "")

	const advice = "It takes only --model, --include-directories, --debug and --proxy. To let Gemini do more, use approval_mode"
	switch err := flags.Parse(o.ExtraArgs); {
	case errors.Is(err, pflag.ErrHelp):
		return extra, fault.New(fault.Invalid, "extra_args cannot have --help. %s", advice)
	case err != nil:
		return extra, fault.New(fault.Invalid, "extra_args is refused (%w). %s", err, advice)
	case flags.NArg() > 0:
		return extra, fault.New(fault.Invalid, "extra_args cannot have %.100q, which is no flag. %s", flags.Arg(0), advice)
	}
	if _, err := url.Parse(extra.proxy); extra.proxy != "" && (err != nil || !web.IsURL(extra.proxy)) {
		return extra, fault.New(fault.Invalid, "--proxy in extra_args is not an address. Give one such as http://proxy.example.com:3128")
	}
	return extra, nil
}
