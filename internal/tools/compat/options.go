package compat

import (
	"gemini-bridge/internal/mcpserver"
	"gemini-bridge/internal/workspace"
)

// PromptArguments are the arguments of a tool that sends a plain prompt.
type PromptArguments struct {
	Prompt string `json:"prompt" jsonschema:"What to ask. Gemini sees nothing of your conversation."`
	RunOptions
}

// RunOptions are the arguments common to all tools that send a [Prompt].
type RunOptions struct {
	Model       string   `json:"model,omitempty" jsonschema:"auto, pro, flash, flash-lite or a full name."`
	IncludeDirs []string `json:"include_dirs,omitempty" jsonschema:"More folders that Gemini may use."`
	ExtraArgs   []string `json:"extra_args,omitempty" jsonschema:"Only --model, --include-directories, --debug and, at full access, --proxy."`
	TimeoutS    float64  `json:"timeout_s,omitempty" jsonschema:"Time limit in seconds."`
}

// ApprovalOptions are the arguments that ask for an access level in the CLI's terms.
// A tool that takes them must be passed to [ChooseApprovalMode].
type ApprovalOptions struct {
	ApprovalMode  string `json:"approval_mode,omitempty" jsonschema:"default reads, auto_edit also writes files, yolo also runs any command as the user."`
	Yolo          bool   `json:"yolo,omitempty" jsonschema:"The same as approval_mode yolo, if that is left out."`
	Checkpointing bool   `json:"checkpointing,omitempty" jsonschema:"Has no effect."`
}

// ChooseApprovalMode limits the approval_mode argument of t to the known modes.
func ChooseApprovalMode(t mcpserver.Tool) mcpserver.Tool {
	return t.Choose("approval_mode", "default", "auto_edit", "yolo")
}

func (a ApprovalOptions) access() workspace.Access {
	switch {
	case a.ApprovalMode == "auto_edit":
		return workspace.Edit
	case a.ApprovalMode == "yolo", a.ApprovalMode == "" && a.Yolo:
		return workspace.Full
	}
	return workspace.Read
}
