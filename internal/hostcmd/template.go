package hostcmd

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
)

type (
	// template makes an argument list from values. Each word becomes one argument or none.
	template []group
	// group is words that are left out together if one lacks a value.
	group []word
	word  []piece
	// piece is fixed text or, if param is set, a value.
	piece struct {
		text, param string
		isChoice    bool // the declaration spells out its values
	}
)

func parseTemplate(args []any, params map[string]Parameter) (template, error) {
	placeholder := regexp.MustCompile(`\{` + namePattern + `\}`)
	var t template
	for _, arg := range args {
		items, isGroup := arg.([]any)
		if !isGroup {
			items = []any{arg}
		}
		var g group
		for _, item := range items {
			text, ok := item.(string)
			if !ok {
				return nil, errors.New("each item is text in quotes, or a list of such")
			}
			w, err := parseWord(text, placeholder.FindAllStringIndex(text, -1), params)
			if err != nil {
				return nil, err
			}
			g = append(g, w)
		}
		t = append(t, g)
	}
	return t, nil
}

func parseWord(text string, placeholders [][]int, params map[string]Parameter) (word, error) {
	var w word
	done := 0
	for _, at := range placeholders {
		before, name := text[:at[0]], text[at[0]+1:at[1]-1]
		p, declared := params[name]
		switch {
		case !declared && strings.TrimRight(before, "@^%${") != before:
			continue // the program's own syntax, as in @{upstream} or {{end}}
		case !declared:
			return nil, fmt.Errorf("{%s} is not a parameter: declare it under params", name)
		case namesOption(before) && !p.isChoice() && p.Type != Integer:
			return nil, fmt.Errorf("in %q the caller would choose the option. Write --option={%s}, or give the parameter an enum", text, name)
		}
		if at[0] > done {
			w = append(w, piece{text: text[done:at[0]]})
		}
		w, done = append(w, piece{param: name, isChoice: p.isChoice()}), at[1]
	}
	if done < len(text) {
		w = append(w, piece{text: text[done:]})
	}
	return w, nil
}

// namesOption reports whether what follows this start of a word is part of an option's name.
func namesOption(start string) bool {
	return start == "-" || strings.HasPrefix(start, "--") && !strings.Contains(start, "=")
}

func (t template) uses(param string) bool {
	return slices.ContainsFunc(t, func(g group) bool { return slices.Contains(g.params(), param) })
}

func (g group) params() (names []string) {
	for _, p := range slices.Concat(g...) {
		if p.param != "" {
			names = append(names, p.param)
		}
	}
	return names
}

// fill returns the arguments. An empty value is a missing one.
func (t template) fill(values map[string]string) (args []string, err error) {
	for _, g := range t {
		if slices.ContainsFunc(g.params(), func(name string) bool { return values[name] == "" }) {
			continue
		}
		for _, w := range g {
			arg, err := w.fill(values)
			if err != nil {
				return nil, err
			}
			args = append(args, arg)
		}
	}
	return args, nil
}

func (w word) fill(values map[string]string) (string, error) {
	var arg strings.Builder
	for i, p := range w {
		value := values[p.param]
		// A choice such as "--" before a free value would let that name an option too.
		if p.param != "" && !p.isChoice && (i == 0 && isOption(value) || i > 0 && w[0].isChoice && namesOption(arg.String())) {
			return "", fault.New(fault.Invalid, "%s cannot be %.40q: the program would take it for an option", p.param, value)
		}
		arg.WriteString(p.text + value)
	}
	return arg.String(), nil
}
