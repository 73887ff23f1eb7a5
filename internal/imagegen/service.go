// Package imagegen makes images and delivers them.
//
// A request goes from [Service.Prepare], which refuses all that can be refused
// for free, to [Run.Do], which asks an engine for each picture once. Whatever
// the engine, the bytes then take one path: decode, convert, write, preview.
package imagegen

import (
	"context"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"gemini-bridge/internal/account"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/workspace"
)

// The engines, as the image-engine setting and results name them.
const (
	engineAuto      = "auto"
	engineAPI       = "api"
	engineExtension = "extension"
)

// maxDrawing is how many pictures may be on their way at once. More wait their turn.
const maxDrawing = 16

// Options configure a [Service].
type Options struct {
	Engine    string // auto, api or extension
	Model     string // for a request that names none
	Home      string
	OneDrive  string // where Windows may keep Desktop and Pictures, or ""
	StateDir  string // holds the ledger, and pictures that could not be delivered
	MaxAccess workspace.Access
	Workspace *workspace.Workspace
	Procs     *proc.Supervisor

	Env     proc.Env // the bridge's environment
	Clients *account.Clients

	// ExtensionServer returns the server of one of Gemini CLI's extensions, with only
	// the variables that the extension adds, or nil if it is not installed and enabled.
	ExtensionServer func(ctx context.Context, name string) (*proc.Command, error)
}

// Service makes images. It is safe for concurrent use.
type Service struct {
	opts      Options
	ledger    *ledger
	extension extensionFinder
	claimed   sync.Map // the paths that running requests will write

	// A decoded 4K picture takes 64 MB, so fewer are decoded than drawn at once.
	drawing, decoding *semaphore.Weighted
}

// New returns a Service that has not yet touched the disk or the network.
func New(opts Options) *Service {
	return &Service{
		opts:      opts,
		ledger:    newLedger(filepath.Join(opts.StateDir, "images", "made")),
		extension: extensionFinder{ask: opts.ExtensionServer},
		drawing:   semaphore.NewWeighted(maxDrawing),
		decoding:  semaphore.NewWeighted(int64(min(runtime.GOMAXPROCS(0), 4))),
	}
}

// Setup is how pictures would be made now. It holds no key.
type Setup struct {
	Engine    string // api or extension
	Model     string
	KeySource string // such as "GEMINI_API_KEY"
}

// Describe sends no request, so it cannot tell a wrong key from a right one.
// It may ask the CLI for the extension, which takes about a second.
func (s *Service) Describe(ctx context.Context) (Setup, error) {
	e, err := s.chooseEngine(ctx)
	if err != nil {
		return Setup{Model: s.opts.Model}, err
	}
	return Setup{Engine: e.name(), Model: s.opts.Model, KeySource: e.payer().Source}, nil
}
