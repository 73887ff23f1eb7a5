// Package engine is the contract between a run and whatever carries its
// conversation to the model. A new engine is one package that implements [Engine].
package engine

import (
	"context"
	"errors"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/toolbox"
	"gemini-bridge/internal/workspace"
)

// Name is an engine's name in the settings and in results.
type Name string

// The engines, and the setting that chooses between them.
const (
	Auto Name = "auto"
	API  Name = "api"
	CLI  Name = "cli"
)

// Effort is how hard the model thinks. "" leaves that to the model.
type Effort string

// Efforts are the levels that a caller may choose.
var Efforts = []string{"low", "medium", "high"}

// Engine plays turns. It must be safe for concurrent use, but it gets only one turn
// of a conversation at a time.
type Engine interface {
	// Play sends the turn's message and serves the model's tool calls until the model
	// has answered. It reports to turn.Progress as it goes, and returns nil only for
	// a whole answer. When ctx ends, it stops and returns the cause.
	//
	// Whatever the outcome, the history then holds the message and all that was done,
	// unless the error wraps [ErrWithdrawn].
	Play(ctx context.Context, turn Turn) error
	// OwnInstructions reports whether the engine itself gives the model the user's
	// standing instructions and the project's, in a run with this access and these folders.
	OwnInstructions(config *geminiconfig.Config, access workspace.Access, dirs []workspace.Path) (users, projects bool)
	// Describe finds out whether a turn could be played, without spending tokens.
	Describe(ctx context.Context, config *geminiconfig.Config) (Description, error)
}

// Turn is one message of a conversation, and all that the model may use to answer it.
type Turn struct {
	Conversation string // its id
	History      History
	Message      prompt.Message
	// Search makes the message a query that is answered from the web alone.
	Search bool

	Model  string // a name or an alias; "" is the engine's own default
	Effort Effort
	Config *geminiconfig.Config
	// Proxy, if set, takes the place of the user's.
	Proxy string

	Tools    *toolbox.Toolbox
	Progress *Progress
}

// History is a conversation's private store of lines, in the engine's own format.
type History interface {
	// Read returns all the lines, or none for a new conversation.
	Read() ([]byte, error)
	// Append adds whole lines.
	Append(lines []byte) error
	// LockFile is the path of a file that is locked for as long as the turn lasts.
	LockFile() string
}

// ErrWithdrawn marks a failure after which the message is not in the history.
// Google would refuse every later turn of a conversation that kept it.
var ErrWithdrawn = errors.New("the message was withdrawn")

// Withdrawn returns err, marked with [ErrWithdrawn].
func Withdrawn(err error) error { return withdrawn{err} }

type withdrawn struct{ error }

func (w withdrawn) Unwrap() []error { return []error{w.error, ErrWithdrawn} }

// Description is an engine's set-up. What could not be learned is empty.
type Description struct {
	SignIn       string   `json:"sign_in,omitempty"`
	Account      string   `json:"account,omitempty"` // where the key or the credentials come from
	DefaultModel string   `json:"default_model,omitempty"`
	Models       []string `json:"models,omitempty"`

	CLIPath     string `json:"gemini_path,omitempty"`
	CLIVersion  string `json:"gemini_version,omitempty"`
	NodePath    string `json:"node_path,omitempty"`
	NodeVersion string `json:"node_version,omitempty"`

	// Warnings are about what works, but not as the user may expect.
	Warnings []Warning `json:"warnings,omitempty"`
}

// Warning is a fault in the set-up that does not stop prompts.
type Warning struct {
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}
