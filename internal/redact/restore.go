package redact

import (
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
)

var (
	// maskLike matches masks, and damaged masks that cannot be anything else.
	maskLike = lazyRegexp(`(?i)\[masked:[0-9a-f]{2,}\b\]?|masked:[0-9a-f]{8}\b\]?`)

	// standIn matches what a model may write in place of a mask. Such text has
	// honest uses too, so it is refused only in an edit that loses a mask.
	standIn = lazyRegexp(`(?i)[\[<{"'*_=] ?(?:masked|redacted)\b:?\w*|: (?:masked|redacted)\b|\[(?:mask|maske|hidden)\b|["'=:] ?\*{3,}`)

	// maskEnd matches the end of a mask, whether or not its start is still there.
	maskEnd = lazyRegexp(`[0-9a-f]{3}\]`)
)

// Restore takes an edited copy of m.Text that is about to be saved at path, and
// returns it with the real values put back. path differs from the one given to
// [Filter.Mask] if the file is being moved. For a new file, m is the Mask of "".
//
// It refuses a mask that is damaged or belongs to another text, unless the
// original held it literally. It also refuses a result in which Mask would not
// hide every restored value again. Removing a mask is allowed. Errors are of
// kind [fault.Denied], are worded for the model, and never hold a value.
//
// edited must hold only what the model wrote or was free to read. A credential
// that is spelled out in it is therefore no secret from the model, and the
// Filter stops masking it at path, so that the model can go on editing its own work.
// If edited is m.Text, as in a move, the model wrote nothing new. Only what it
// had written to the original is then left unmasked at path.
func (m Masked) Restore(path, edited string) (string, error) {
	if err := m.checkForeignMasks(path, edited); err != nil {
		return "", err
	}
	result, restored := m.substitute(edited)
	if err := m.checkLostMasks(path, edited, restored); err != nil {
		return "", err
	}
	found := m.filter.scan(path, result)
	holdsSecret := map[string]bool{} // by the text of a span in found
	for _, r := range restored {
		cover, ok := covering(found, r.span)
		if !ok || cover.headless && !m.secrets[r.mask].headless {
			return "", fault.New(fault.Denied, "after this change, the credential behind %s on line %d of %s would no longer be recognized, and so no longer be hidden. "+
				"Keep the name, quotes or BEGIN line that mark it as a credential, and the type of the file. "+
				"Or remove every use of this mask, or ask the user to make the change", r.mask, lineAt(result, r.start), path)
		}
		holdsSecret[cover.in(result)] = true
	}

	for _, s := range m.secrets {
		holdsSecret[s.value] = true
	}
	var typed []digest
	unchanged := edited == m.Text
	for _, s := range found {
		if value := s.in(result); !holdsSecret[value] && (!unchanged || m.wasTyped(value)) {
			typed = append(typed, digestOf(value))
		}
	}
	slices.SortFunc(typed, digest.compare)
	m.filter.typed.put(path, slices.Compact(typed))
	return result, nil
}

// A restoration is the place of a value that was put back for a mask.
type restoration struct {
	span
	mask string
}

// substitute replaces m's own masks in edited with their values.
func (m Masked) substitute(edited string) (string, []restoration) {
	var (
		out      strings.Builder
		restored []restoration
		done     int
	)
	for _, at := range maskPattern().FindAllStringIndex(edited, -1) {
		mask := edited[at[0]:at[1]]
		if s, own := m.secrets[mask]; own {
			out.WriteString(edited[done:at[0]])
			restored = append(restored, restoration{span{start: out.Len(), end: out.Len() + len(s.value)}, mask})
			out.WriteString(s.value)
			done = at[1]
		}
	}
	out.WriteString(edited[done:])
	return out.String(), restored
}

// checkForeignMasks refuses a mask, whole or damaged, that m.Text does not hold.
func (m Masked) checkForeignMasks(path, edited string) error {
	if !strings.Contains(lowerASCII(edited), "masked:") {
		return nil
	}
	known := tally(maskLike().FindAllString(m.Text, -1))
	for _, at := range maskLike().FindAllStringIndex(edited, -1) {
		if known[edited[at[0]:at[1]]] == 0 {
			return fault.New(fault.Denied, "line %d of %s would hold a mask that is damaged or comes from another file. "+
				"A mask stands for a hidden credential, and works only in its own file, copied exactly. "+
				"Leave a credential where it is and refer to it by name, or say that the caller must move it. If the mask is this file's own, read the file again",
				lineAt(edited, at[0]), path)
		}
	}
	return nil
}

// checkLostMasks refuses an edit that loses a mask and gains an imitation or a
// remnant of one, since that would overwrite the real value by mistake.
func (m Masked) checkLostMasks(path, edited string, restored []restoration) error {
	uses := map[string]int{}
	for _, r := range restored {
		uses[r.mask]++
	}
	lostEnds := map[string]bool{}
	for mask, s := range m.secrets {
		if uses[mask] < s.uses {
			lostEnds[maskEnd().FindString(mask)] = true
		}
	}
	if len(lostEnds) == 0 {
		return nil
	}
	suspects := func(text string) []string {
		text = maskPattern().ReplaceAllLiteralString(text, "#")
		remnants := slices.DeleteFunc(maskEnd().FindAllString(text, -1), func(end string) bool { return !lostEnds[end] })
		return append(remnants, standIn().FindAllString(text, -1)...)
	}
	before := tally(suspects(m.Text))
	for _, suspect := range suspects(edited) {
		if before[suspect]--; before[suspect] < 0 {
			return fault.New(fault.Denied, "this change to %s replaces a mask with an imitation or a part of one, which would destroy the credential behind it. "+
				"Read the file again and copy each mask exactly, brackets included. To remove a credential, delete its mask and leave no stand-in", path)
		}
	}
	return nil
}

func tally(list []string) map[string]int {
	counts := map[string]int{}
	for _, item := range list {
		counts[item]++
	}
	return counts
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
