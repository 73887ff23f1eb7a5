package mcpserver

import "slices"

// Toolset is a group of tools that the user turns on or off together.
type Toolset struct {
	// Name is how [Options.Toolsets] turns it on. A toolset with no name is always on.
	Name string
	// Tools are in the order in which the server's instructions give their advice.
	Tools []Tool
	// Kinds lists each [Kind] of result that the tools' jobs can have.
	Kinds []Renderer
}

// ToolNames returns the name of every tool in the toolsets, whether or not it is offered.
func ToolNames(toolsets ...Toolset) (names []string) {
	for _, set := range toolsets {
		for _, t := range set.Tools {
			names = append(names, t.Name)
		}
	}
	return names
}

// offeredTools returns the tools that the options turn on and allow. If two have
// the same name, the later one takes the place of the earlier.
func (s *server) offeredTools(toolsets []Toolset) (offered []Tool) {
	for _, set := range toolsets {
		if set.Name != "" && !slices.Contains(s.Toolsets, set.Name) {
			continue
		}
		for _, t := range set.Tools {
			if i := slices.IndexFunc(offered, func(earlier Tool) bool { return earlier.Name == t.Name }); i >= 0 {
				offered[i] = t
			} else {
				offered = append(offered, t)
			}
		}
	}
	return slices.DeleteFunc(offered, func(t Tool) bool { return t.Needs != "" && !s.MaxAccess.Includes(t.Needs) })
}
