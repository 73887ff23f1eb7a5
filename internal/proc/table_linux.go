package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"
)

func listProcesses(t *tree) []processInfo {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer closeFiles(dir)
	names, _ := dir.Readdirnames(-1)

	lowest := lowestPossibleMember(t)
	var table []processInfo
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && pid >= lowest {
			if info, alive := readProcess(pid, t.mark); alive {
				table = append(table, info)
			}
		}
	}
	return table
}

// lowestPossibleMember spares a short command the cost of reading every
// process. Ids rise until they wrap, and cannot go full circle in a second.
func lowestPossibleMember(t *tree) int {
	if time.Since(t.started) > time.Second {
		return 0
	}
	load, _ := os.ReadFile("/proc/loadavg")
	newest, _ := strconv.Atoi(string(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:])))
	if newest < t.roots[0] {
		return 0
	}
	return t.roots[0]
}

func readProcess(pid int, mark string) (info processInfo, alive bool) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, _ := os.ReadFile(dir + "/stat")
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	var state string
	if _, err := fmt.Sscan(string(afterName), &state, &info.parent, &info.group); err != nil || state == "Z" {
		return info, false
	}
	environment, _ := os.ReadFile(dir + "/environ")
	info.pid, info.marked = pid, bytes.Contains(environment, []byte(mark))
	return info, true
}
