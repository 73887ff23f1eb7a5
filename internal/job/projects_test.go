package job

import (
	"slices"
	"testing"
)

func TestWhichJobsAServerSees(t *testing.T) {
	dir := t.TempDir()
	ours, theirs := newManager(t, dir), newManager(t, dir)
	// A result here is the folder that a record of the first release would lead to.
	ours.Projects = Projects[string]{Shares: func(folder string) bool { return folder == "shared" }, FolderOf: func(result string) string { return result }}
	for _, c := range []struct {
		server         *Manager[string]
		folder, result string
		found, listed  bool
	}{
		{theirs, "shared", "other", true, true}, {theirs, "other", "shared", false, false},
		{theirs, "", "shared", true, true}, {theirs, "", "other", false, false}, {theirs, "", "", true, false},
		{ours, "other", "", true, true},
	} {
		id := start(t, c.server, c.folder, answering(c.result))
		await(t, c.server, id)
		_, err := ours.Get(id)
		listed := slices.ContainsFunc(ours.Recent(9), func(r Record[string]) bool { return r.ID == id })
		equal(t, []any{c.folder, c.result, err == nil, ours.Cancel(id) == nil, listed}, []any{c.folder, c.result, c.found, c.found, c.listed})
		if err != nil {
			equal(t, err.Error(), errNoJob(id).Error())
		}
	}
}
