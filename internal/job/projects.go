package job

// Projects keeps the jobs of different projects apart, in the folder that all of a
// user's servers share. With the zero value, a server sees every job.
type Projects[T any] struct {
	// Shares reports whether a folder is inside this server's roots.
	Shares func(folder string) bool
	// FolderOf returns the project of a result whose record names none, or "". Records
	// of the first release name none.
	FolderOf func(result T) string
}

type visibility int

const (
	hidden visibility = iota
	byID              // it has no project, so it is for whoever knows its id
	listed
)

func (m *Manager[T]) visibility(record Record[T]) visibility {
	if record.Server == m.store.server || m.Projects.Shares == nil {
		return listed
	}
	folder := record.Folder
	if folder == "" {
		folder = m.Projects.FolderOf(record.Result)
	}
	switch {
	case folder == "":
		return byID
	case m.Projects.Shares(folder):
		return listed
	}
	return hidden
}
