package linediff

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// text makes a line of each word. A final "$" leaves out the last line break.
func text(words string) []byte {
	if words == "" {
		return nil
	}
	return []byte(strings.TrimSuffix(strings.ReplaceAll(words, " ", "\n")+"\n", "$\n"))
}

func TestMerge(t *testing.T) {
	const conflict = "conflict"
	for _, c := range []struct{ name, base, ours, theirs, want string }{
		{"two lines apart", "a b c", "A b c", "a b C", "A b C"},
		{"neighbours", "a b c", "A b c", "a B c", "A B c"},
		{"the same line", "a b c", "a X c", "a Y c", conflict},
		{"the same change", "a b c d", "a X c d", "a X c D", "a X c D"},
		{"an edit and a deletion of one line", "a b c", "a c", "a B c", conflict},
		{"overlapping deletions", "a b c d", "a d", "a b", conflict},
		{"an insertion in a deletion", "a b c d", "a d", "a b X c d", conflict},
		{"an insertion after a deletion", "a b c", "a c", "a b X c", "a X c"},
		{"an insertion before a changed line", "a b", "a X b", "a B", "a X B"},
		{"two insertions at one place", "a b", "a X b", "a Y b", conflict},
		{"an insertion beside a line that became two", "a b", "a X b", "a Y B", conflict},
		{"an insertion that the other side has, with more", "a b", "a X b", "a X Y b", conflict},
		{"an insertion that the other side has, beside other changes", "a b c d", "a X b c d", "a X B d", conflict},
		{"one of several equal lines", "x x x", "x x", "x y x", conflict},
		{"an insertion among equal lines", "a x x b", "a x b", "a x U x b", conflict},
		{"beside equal lines", "a x x b", "a x b", "a x x B", "a x B"},
		{"a function added below the one that goes", "f{ F } g{ G }", "f{ F }", "f{ F } g{ G } h{ H }", "f{ F } h{ H }"},
		{"a function added above the one that goes", "@ f F @ g G", "@ g G", "@ h H @ f F @ g G", "@ h H @ g G"},
		{"a line added to the function that goes", "f{ F } g{ G }", "f{ F }", "f{ F } g{ G U }", conflict},
		{"a line in a function, and a function below it", "f{ F }", "f{ F X }", "f{ F } h{ H }", "f{ F X } h{ H }"},
		{"no final line break", "a b c$", "A b c$", "a b C$", "A b C$"},
		{"lines after a dropped line break", "a b", "a b$", "a b c", conflict},
		{"empty", "", "a", "b", conflict},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, sides := range [][2]string{{c.ours, c.theirs}, {c.theirs, c.ours}} {
				got, ok := Merge(text(c.base), text(sides[0]), text(sides[1]))
				if ok == (c.want == conflict) || ok && !bytes.Equal(got, text(c.want)) {
					t.Errorf("merging %q and %q gives %q, %v; want %q", sides[0], sides[1], got, ok, c.want)
				}
			}
		})
	}
}

// program returns source-like lines, of which half are repeated.
func program(functions int) (lines []string) {
	for i := range functions {
		lines = append(lines, fmt.Sprintf("func f%d() {\n", i), fmt.Sprintf("\terr := g(%d)\n", i), "\tif err != nil {\n", "\t\treturn err\n", "\t}\n", fmt.Sprintf("\th(%d)\n", i), "}\n", "\n")
	}
	return lines
}

func join(lines []string) []byte { return []byte(strings.Join(lines, "")) }

func TestHeavilyChangedFileMergesAndCountsExactly(t *testing.T) {
	base := program(2500)
	ours, theirs, want := slices.Clone(base), slices.Clone(base), slices.Clone(base)
	for i := 0; i < len(base); i += 8 {
		ours[i+1], theirs[i+3] = fmt.Sprintf("ours %d\n", i), fmt.Sprintf("theirs %d\n", i)
		want[i+1], want[i+3] = ours[i+1], theirs[i+3]
	}
	if added, removed := Count(Diff(base, ours)); added != 2500 || removed != 2500 {
		t.Errorf("the diff adds %d lines and removes %d, want 2500 of each", added, removed)
	}
	if got, ok := Merge(join(base), join(ours), join(theirs)); !ok || !bytes.Equal(got, join(want)) {
		t.Errorf("the merge is wrong (ok = %v)", ok)
	}
}

// The test knows where each edit was made, so it knows the one right result.
func TestMergeIsRightOrConflicts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const rounds = 3000
	conflicts := 0
	for round := range rounds {
		base := program(6)
		sides := [3][]string{slices.Clone(base), slices.Clone(base), slices.Clone(base)} // ours, theirs, both
		for at := random.IntN(8); at < len(base); at += 2 + random.IntN(12) {
			fresh := fmt.Sprintf("new %d\n", at)
			edited := []string{"", fresh, fresh + base[at], fresh + "\t}\n" + base[at]}[random.IntN(4)]
			sides[random.IntN(2)][at], sides[2][at] = edited, edited
		}
		got, ok := Merge(join(base), join(sides[0]), join(sides[1]))
		if !ok {
			conflicts++
		} else if !bytes.Equal(got, join(sides[2])) {
			t.Fatalf("round %d: ours\n%s\ntheirs\n%s\nmerged\n%s", round, join(sides[0]), join(sides[1]), got)
		}
	}
	if t.Logf("%d conflicts in %d merges", conflicts, rounds); conflicts > rounds/20 {
		t.Error("too many edits that are two lines apart conflict")
	}
}

func FuzzMerge(f *testing.F) {
	f.Add([]byte("abcabc"), []byte("abXcabc"), []byte("abcab"))
	f.Add([]byte("aaab"), []byte("aab"), []byte("aaabab$"))
	f.Fuzz(func(t *testing.T, baseSeed, oursSeed, theirsSeed []byte) {
		// Each byte is a line, from so few kinds that they repeat.
		expand := func(seed []byte) (lines []byte) {
			for _, b := range seed {
				lines = append(lines, 'a'+b%8, '\n')
			}
			if bytes.HasSuffix(seed, []byte("$")) {
				return lines[:len(lines)-1]
			}
			return lines
		}
		base, ours, theirs := expand(baseSeed), expand(oursSeed), expand(theirsSeed)
		for _, sides := range [][2][]byte{{ours, base}, {base, ours}, {ours, ours}} {
			if got, ok := Merge(base, sides[0], sides[1]); !ok || !bytes.Equal(got, ours) {
				t.Fatalf("one change alone gives %q, %v; want %q", got, ok, ours)
			}
		}
		got, ok := Merge(base, ours, theirs)
		if swapped, swappedOK := Merge(base, theirs, ours); ok != swappedOK || !bytes.Equal(got, swapped) {
			t.Fatalf("the order of the sides matters: %q, %v and %q, %v", got, ok, swapped, swappedOK)
		}
		for line := byte('a'); ok && line < 'a'+8; line++ {
			count := func(text []byte) int { return bytes.Count(text, []byte{line}) }
			if count(got) > count(ours)+count(theirs) || count(base) == 0 && count(got) < max(count(ours), count(theirs)) {
				t.Fatalf("%q repeats or loses the line %c", got, line)
			}
		}
	})
}

func BenchmarkDiffOfRewrite(b *testing.B) {
	base := program(2500)
	next := Split(bytes.ReplaceAll(join(base), []byte("("), []byte("(ctx, ")))
	for b.Loop() {
		Diff(base, next)
	}
}
