package geminicli

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/prompt"
	"gemini-bridge/internal/store"
	"gemini-bridge/internal/toolbox"
)

var (
	//go:embed files/preload.cjs
	preloadScript []byte
	//go:embed files/policy.toml
	policy []byte
)

// The files of the private folder.
const (
	preloadFile  = "preload.cjs"
	systemFile   = "system.md"
	policyFile   = "policy/bridge.toml"
	settingsFile = ".gemini/settings.json"
)

// privateFolder returns the folder that the CLI runs in below full access. The CLI
// trusts it, so its settings are ours to write, and no project's are read.
//
// The folder is named after what it holds, so that bridges of different versions
// never rewrite each other's. A file that is missing is written again.
func (e *Engine) privateFolder(effort engine.Effort, searches bool) (string, error) {
	files := map[string][]byte{
		preloadFile: preloadScript, systemFile: []byte(prompt.System), policyFile: policy, settingsFile: settingsFor(effort, searches, e.opts.Models.Resolve("flash")),
		".gemini/.env": nil, // It ends the CLI's search for one in the folders above.
	}
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		digest.Write(files[name])
	}
	name := fmt.Sprintf("gemini-bridge-%.4x", digest.Sum(nil))
	dir, err := writeFolder(filepath.Join(e.opts.StateDir, "cli", name), files)
	if err != nil {
		temp, tempErr := e.spareDir()
		if tempErr != nil {
			return "", errors.Join(err, tempErr)
		}
		return writeFolder(filepath.Join(temp, name), files)
	}
	return dir, nil
}

func writeFolder(dir string, files map[string][]byte) (string, error) {
	for name, content := range files {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Size() == int64(len(content)) {
			continue
		}
		if err := store.WriteAtomic(filepath.Join(dir, name), content, 0o600); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(dir)
}

// object is a part of the CLI's settings.
type object = map[string]any

// settingsFor returns the settings that are laid over the user's own.
func settingsFor(effort engine.Effort, searches bool, searchModel string) []byte {
	const never = 1 << 30
	var tools []string
	if searches {
		tools = append(tools, string(geminiconfig.WebSearch))
	}
	for _, name := range toolbox.Names() {
		tools = append(tools, toolPrefix+name)
	}
	models := object{
		// The CLI's own choice is an old preview model.
		"customAliases": object{"web-search": object{"extends": "base", "modelConfig": object{
			"model": searchModel, "generateContentConfig": object{"tools": []object{{"googleSearch": object{}}}},
		}}},
	}
	if effort != "" {
		models["customOverrides"] = []object{{"match": object{"isChatModel": true}, "modelConfig": object{
			"generateContentConfig": object{"thinkingConfig": object{"thinkingLevel": strings.ToUpper(string(effort))}},
		}}}
	}
	settings, _ := json.MarshalIndent(object{
		// Only the tools that are named exist, so one that a later CLI adds is off too.
		"tools":        object{"core": tools, "sandbox": false, "discoveryCommand": "", "useRipgrep": false},
		"security":     object{"toolSandboxing": false},
		"context":      object{"includeDirectoryTree": false, "memoryBoundaryMarkers": []string{}, "loadMemoryFromIncludeDirectories": false},
		"skills":       object{"enabled": false},
		"ide":          object{"enabled": false},
		"experimental": object{"enableAgents": false, "autoMemory": false, "contextManagement": false},
		"general":      object{"checkpointing": object{"enabled": false}, "plan": object{"enabled": false}, "topicUpdateNarration": false},
		// These would drop or summarise history unasked, in requests of their own.
		"model":             object{"compressionThreshold": never, "disableLoopDetection": true, "skipNextSpeakerCheck": true},
		"contextManagement": object{"tools": object{"outputMasking": object{"protectionThresholdTokens": never}}},
		"modelConfigs":      models,
	}, "", "  ") // These values always encode.
	return settings
}
