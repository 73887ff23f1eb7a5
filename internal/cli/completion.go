package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"gemini-bridge/internal/config"
)

// completeSettings teaches shells the values of the settings that are not files.
func completeSettings(root *cobra.Command) {
	choices := func(flag string) cobra.CompletionFunc {
		return cobra.FixedCompletions(config.Choices(flag), cobra.ShellCompDirectiveNoFileComp)
	}
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	for flag, complete := range map[string]cobra.CompletionFunc{
		"max-access": choices("max-access"), "engine": choices("engine"), "image-engine": choices("image-engine"),
		"root": folders, "state-dir": folders, "toolsets": completeToolsets,
	} {
		if err := root.RegisterFlagCompletionFunc(flag, complete); err != nil {
			panic(err) // The flag is one of our own.
		}
	}
}

// completeToolsets completes the last item of a list.
func completeToolsets(_ *cobra.Command, _ []string, typed string) (lists []cobra.Completion, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, name := range config.Choices("toolsets") {
		lists = append(lists, earlier+name)
	}
	return lists, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completeCall completes a tool's name, and then its keys. It leaves a value to
// the shell, which offers files.
func (s *settings) completeCall(cmd *cobra.Command, words []string, typed string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	c, err := s.newCaller(cmd.Context())
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer c.close()
	if len(words) == 0 {
		for _, t := range c.tools {
			choices = append(choices, cobra.CompletionWithDesc(t.Name, t.Title))
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
	var schema jsonschema.Schema
	if t := c.tool(words[0]); t != nil {
		encoded, _ := json.Marshal(t.InputSchema) // It has just been decoded from our own schema.
		_ = json.Unmarshal(encoded, &schema)
	}
	for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
		choices = append(choices, cobra.CompletionWithDesc(key+"=", schema.Properties[key].Description))
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
