package imagegen

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/proc"
)

// extension is the engine that runs the MCP server of the NanoBanana extension.
//
// Version 1.0.10 names a file after its prompt, in its working folder, and may
// report a success without one. So each picture has a server and a folder of
// its own, and only a file in that folder counts.
type extension struct {
	account account.Account
	command proc.Command
	procs   *proc.Supervisor
	// forget has the next request look for the extension and its key afresh.
	forget func()
}

func (s *Service) newExtension(ctx context.Context, env proc.Env) (*extension, error) {
	command, err := s.extension.find(ctx)
	if err != nil {
		return nil, err
	}
	keyVariables := slices.Concat(account.ImageKeyVariables, account.KeyVariables)
	payer, found := account.WithKey(command.Env, keyVariables...)
	if found {
		payer.Source = "the NanoBanana extension's " + payer.Source
	} else if payer, found = account.WithKey(env, keyVariables...); !found {
		s.extension.forget()
		return nil, errNoKey
	}
	command.Env = env.WithoutCredentials().With(command.Env)
	for _, name := range account.ImageKeyVariables { // Versions differ in which they read.
		command.Env[name] = payer.Key
	}
	return &extension{account: payer, command: command, procs: s.opts.Procs, forget: s.extension.forget}, nil
}

func (*extension) name() string             { return engineExtension }
func (e *extension) payer() account.Account { return e.account }

func (*extension) accepts(o order) error {
	var option string
	switch {
	case o.aspectRatio != "":
		option = "aspect_ratio"
	case o.size != "":
		option = "size"
	case len(o.inputs) > 1:
		option = "more than one of input_images"
	default:
		return nil
	}
	return fault.New(fault.Invalid, "the NanoBanana extension cannot take %s. Leave it out, or have the user switch to the API: "+
		"GEMINI_API_KEY in ~/.gemini/.env, and --image-engine auto", option)
}

func (e *extension) draw(ctx context.Context, o order) (drawing, error) {
	dir, err := e.procs.TempDir()
	if err != nil {
		return drawing{}, err
	}
	defer os.RemoveAll(dir)

	tool, arguments := "generate_image", map[string]string{"prompt": o.description}
	if len(o.inputs) > 0 {
		// It gets the bytes that were checked, by an absolute name: it would look for a relative one in Downloads.
		tool, arguments["file"] = "edit_image", filepath.Join(dir, "input."+string(o.inputs[0].format))
		if err := os.WriteFile(arguments["file"], o.inputs[0].data, 0o600); err != nil {
			return drawing{}, err
		}
	}
	command := e.command
	command.Dir, command.Env = dir, command.Env.With(proc.Env{"NANOBANANA_MODEL": o.model})
	if err := e.call(ctx, command, &mcp.CallToolParams{Name: tool, Arguments: arguments}); err != nil {
		err = e.explain(o.model, err)
		if fault.Is(err, fault.Auth) || fault.Is(err, fault.Quota) || fault.Is(err, fault.Crashed) {
			e.forget()
		}
		return drawing{}, err
	}

	output := filepath.Join(dir, "nanobanana-output")
	files, _ := os.ReadDir(output)
	if len(files) == 0 {
		return drawing{}, errExtensionMadeNone
	}
	data, err := os.ReadFile(filepath.Join(output, files[0].Name()))
	return drawing{data: data}, err
}

var errExtensionMadeNone = noPicture(", and the NanoBanana extension does not pass on why")

// call starts a server for one call. If the server answers with a failure, the
// error is a [jsonrpc.Error].
func (e *extension) call(ctx context.Context, command proc.Command, params *mcp.CallToolParams) error {
	process, err := e.procs.Start(command)
	if err != nil {
		return e.crash(err.Error())
	}
	defer process.Stop()
	defer context.AfterFunc(ctx, process.Stop)()
	var log proc.Tail
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		_, _ = io.Copy(&log, process.Stderr) // It logs whole pictures, and would stall on a full pipe.
	}()

	client := mcp.NewClient(&mcp.Implementation{Name: "gemini-bridge", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: process.Stdout, Writer: process.Stdin}, nil)
	var result *mcp.CallToolResult
	if err == nil {
		defer func() { _ = session.Close() }()
		result, err = session.CallTool(ctx, params)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInternalError {
		return refusal
	}
	if err != nil {
		select { // Its last words may still be in the pipe.
		case <-logged:
		case <-time.After(200 * time.Millisecond):
		}
		return e.crash(lastError(log.String(), err))
	}
	if result.IsError {
		return &jsonrpc.Error{Message: textOf(result)}
	}
	return nil
}

func (e *extension) crash(said string) error {
	return fault.New(fault.Crashed, "the NanoBanana extension's server failed: %q. Reinstall the extension or, if it is linked, build it; or set --image-engine api", e.account.Quote(said))
}

func (e *extension) explain(model string, err error) error {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	switch {
	case !ok:
		return err
	case strings.Contains(refusal.Message, "No image data"):
		return errExtensionMadeNone
	}
	return rejection(e.account, account.FailureIn(0, refusal.Message), model)
}

func textOf(result *mcp.CallToolResult) (text string) {
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	return text
}

var errorLine = regexp.MustCompile(`(?m)^\w*Error\b.*`)

// lastError returns the last error that Node logged, or else fallback's text.
func lastError(log string, fallback error) string {
	if lines := errorLine.FindAllString(log, -1); lines != nil {
		return lines[len(lines)-1]
	}
	return fallback.Error()
}
