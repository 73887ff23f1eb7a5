package compat

import (
	"errors"
	"io"
	"net/url"

	"github.com/spf13/pflag"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/web"
)

// extraArgs are the CLI's flags that extra_args may hold. The bridge acts on them
// itself, and never passes them to the CLI as they were typed.
type extraArgs struct {
	model, proxy         string
	includeDirs          []string
	debug, checkpointing bool
}

// parseExtraArgs refuses any other flag. A --model flag wins over the model argument.
func (o RunOptions) parseExtraArgs() (extra extraArgs, err error) {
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
