package changeset

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"gemini-bridge/internal/changeset/snapshot"
	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Before a command, a [Watcher] saves its snapshot to a log beside the journal, and
// notes in the journal that a command runs. It touches the log at every heartbeat.
// So after a kill, the log has the files as they were, and its time is that of the kill.
const (
	heartbeat = 200 * time.Millisecond
	// afterlife is how long after the last heartbeat a killed server's command may still write.
	afterlife = 500 * time.Millisecond
)

func logFile(id string) string     { return id + ".snapshot" }
func archiveFile(id string) string { return id + ".zip" }

// openLog starts an empty log at path, whose heart beats until it is closed.
func openLog(path string) (log *snapshot.Log, closeLog func(), err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, nil, err
	}
	closed := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(heartbeat):
				_ = os.Chtimes(path, time.Time{}, time.Now()) // A missed beat only puts more files in doubt.
			case <-closed:
				return
			}
		}
	}()
	return snapshot.NewLog(file), func() {
		close(closed)
		_ = file.Close()
	}, nil
}

// hasLog reports whether the job is watching commands, or was when it was killed.
func (s *Store) hasLog(id string) bool {
	_, err := os.Stat(s.dir.File(logFile(id)))
	return err == nil
}

// recoverCommand records what the command that a killed job was running has changed,
// and removes the job's log. The caller must hold the journal's lock.
func (j *journal) recoverCommand(ctx context.Context) error {
	if j.command != nil {
		changes, err := j.lookAfterKill(ctx)
		if errors.Is(err, snapshot.ErrDamaged) || errors.Is(err, fs.ErrNotExist) {
			changes = snapshot.Changes{Unknown: []string{string(j.Dir)}}
		} else if err != nil {
			return fault.New(fault.Unavailable, "job %s was stopped during a command, and what that changed cannot be worked out here: %w", j.id, err)
		}
		if err := j.archive(changes.InDoubt); err != nil {
			return cannotRecord(err)
		}
		b := j.commandBatch(changes)
		if err := j.begin(b, progress{Made: len(b.Steps)}); err != nil {
			return err
		}
	}
	_ = os.Remove(j.store.dir.File(logFile(j.id))) // Otherwise it expires with the journal.
	return nil
}

func (j *journal) lookAfterKill(ctx context.Context) (none snapshot.Changes, err error) {
	log, err := os.Open(j.store.dir.File(logFile(j.id)))
	if err != nil {
		return none, err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return none, err
	}
	until := info.ModTime().Add(afterlife)
	before, err := snapshot.Restore(j.store.ws, log, j.command.looks, until)
	if err != nil {
		return none, err
	}
	for n, e := range treeOf(j.command.meanwhile).latest {
		if p, ok := j.store.place(n); ok {
			before.Expect(workspace.Change{Path: p, To: e.is})
		}
	}
	time.Sleep(min(time.Until(until), afterlife)) // The command may not have ended yet.
	return before.Changes(ctx)
}

// archive stores the old content of files, if any has one, where the user can get at it.
func (j *journal) archive(changes []snapshot.Change) error {
	var old []step
	for _, c := range changes {
		if c.Before.Exists {
			old = append(old, change(name(c.Path), c.Before, workspace.File{}))
		}
	}
	if len(old) == 0 {
		return nil
	}
	var content bytes.Buffer
	archive, base := zip.NewWriter(&content), baseFolder(j.Dir, old)
	for _, s := range old {
		header := &zip.FileHeader{Name: s.From.relativeTo(base), Method: zip.Deflate, Modified: time.Now()}
		header.SetMode(s.Before.Mode)
		file, err := archive.CreateHeader(header)
		if err == nil {
			_, err = file.Write(s.Before.Data)
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return j.store.dir.Write(archiveFile(j.id), content.Bytes())
}

func (j *journal) withDoubts(s Summary) Summary {
	s.InDoubt = relativeNames(j.inDoubt, j.Dir)
	archive := j.store.dir.File(archiveFile(j.id))
	if _, err := os.Stat(archive); err == nil {
		s.OldContent = archive
	}
	return s
}
