package testbed

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Process is a live process of a Bed.
type Process struct {
	PID     int
	Command string
}

// Processes returns the live processes whose environment mentions the Bed:
// those started in it, and their descendants. It needs Linux.
func (b *Bed) Processes() (found []Process) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if environment, _ := os.ReadFile(dir + "/environ"); bytes.Contains(environment, []byte(b.Dir+"/")) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			command, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, Process{pid, strings.ReplaceAll(string(command), "\x00", " ")})
		}
	}
	return found
}

// Workers returns the ids of the Bed's `gemini --acp` processes.
func (b *Bed) Workers() (pids []int) {
	all := b.Processes()
	for _, p := range all {
		// Between fork and exec, a worker's child looks just like it, but leads no session.
		if strings.Contains(p.Command, " --acp ") && statusField(p.PID, "NSsid") == p.PID {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// ResidentMB returns a process's resident memory, or 0 if it is gone. It needs Linux.
func ResidentMB(pid int) float64 { return float64(statusField(pid, "VmRSS")) / 1024 }

// PeakResidentMB is [ResidentMB] at its highest so far.
func PeakResidentMB(pid int) float64 { return float64(statusField(pid, "VmHWM")) / 1024 }

// CPUTime returns how long a process's live threads have run. It needs Linux.
func CPUTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/schedstat")
	for _, path := range threads {
		var nanoseconds time.Duration
		content, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(content), &nanoseconds) // A thread may have just ended.
		total += nanoseconds
	}
	return total
}

func statusField(pid int, name string) (value int) {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), name+":")
	_, _ = fmt.Sscan(rest, &value) // A process that is gone leaves it 0.
	return value
}
