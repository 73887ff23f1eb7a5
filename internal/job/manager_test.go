package job

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"gemini-bridge/internal/fault"
)

func newManager(t *testing.T, dir string) *Manager[string] {
	m := NewManager[string](dir)
	t.Cleanup(m.Close)
	return m
}

func start(t *testing.T, m *Manager[string], folder string, work Work[string]) string {
	id, err := m.Start("tool", folder, time.Hour, work, nil)
	equal(t, err, nil)
	return id
}

func await(t *testing.T, m *Manager[string], id string) Record[string] {
	record, err := m.Wait(t.Context(), id, func(string) {})
	equal(t, err, nil)
	return record
}

func answering(result string) Work[string] {
	return func(context.Context, *Job[string]) (string, error) { return result, nil }
}

func untilStopped(ctx context.Context, job *Job[string]) (string, error) {
	job.Partial(func() string { return "partial" })
	<-ctx.Done()
	return "partial", errors.New("the work's own words")
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestEveryEndKeepsThePartialResult(t *testing.T) {
	panics := func(_ context.Context, job *Job[string]) (string, error) {
		job.Partial(func() string { return "partial" })
		panic("a bug")
	}
	for _, c := range []struct {
		work   Work[string]
		stop   func(own, other *Manager[string], id string)
		status Status
		kind   fault.Kind
	}{
		{untilStopped, func(own, _ *Manager[string], id string) { _ = own.Cancel(id) }, Cancelled, ""},
		{untilStopped, func(_, other *Manager[string], id string) { _ = other.Cancel(id) }, Cancelled, ""},
		{untilStopped, func(own, _ *Manager[string], _ string) { own.Close() }, Interrupted, fault.Crashed},
		{untilStopped, func(*Manager[string], *Manager[string], string) { time.Sleep(time.Hour) }, Failed, fault.Timeout},
		{panics, func(*Manager[string], *Manager[string], string) {}, Failed, fault.Crashed},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			own, other := newManager(t, dir), newManager(t, dir)
			other.Recover = func(string, string) string { return "only for a server that was killed" }
			id := start(t, own, "", c.work)
			synctest.Wait()
			c.stop(own, other, id)
			record := await(t, other, id)
			equal(t, []any{record.Status, record.Result, record.Error != nil && record.Error.Kind == c.kind}, []any{c.status, "partial", c.kind != ""})
		})
	}
}

func TestJobOfAKilledServerIsRecovered(t *testing.T) {
	dir := t.TempDir()
	killed, next := newRecords[string](dir), newManager(t, dir)
	next.Recover = func(id, partial string) string { return partial + " and the journal of " + id }
	equal(t, killed.save(Record[string]{ID: "1", Server: killed.server, Status: Running, Result: "partial"}), nil)
	record, err := next.Get("1")
	equal(t, []any{record.Status, record.Result, err}, []any{Running, "partial", nil})
	killed.unlock()
	record = await(t, next, "1")
	equal(t, []any{record.Status, record.Result}, []any{Interrupted, "partial and the journal of 1"})
}

func TestResultThatTheDiskRefusedIsStoredLater(t *testing.T) {
	obstacle := filepath.Join(t.TempDir(), "state")
	equal(t, os.WriteFile(obstacle, nil, 0o600), nil)
	m := newManager(t, filepath.Join(obstacle, "jobs"))
	id := start(t, m, "", answering("answer"))
	await(t, m, id)
	equal(t, m.Recent(9)[0].Result, "answer")
	equal(t, os.Remove(obstacle), nil)
	m.Close()
	equal(t, await(t, newManager(t, filepath.Join(obstacle, "jobs")), id).Result, "answer")
}
