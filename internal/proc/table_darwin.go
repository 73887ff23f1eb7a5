package proc

import (
	"bytes"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const zombieState = 5 // SZOMB in <sys/proc.h>

func listProcesses(t *tree) []processInfo {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var table []processInfo
	for _, p := range processes {
		olderThanTree := time.Unix(p.Proc.P_starttime.Unix()).Before(t.started.Add(-time.Second))
		if p.Proc.P_stat == zombieState || olderThanTree {
			continue
		}
		pid := int(p.Proc.P_pid)
		argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
		table = append(table, processInfo{
			pid: pid, parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid),
			marked: bytes.Contains(argumentsAndEnvironment, []byte(t.mark)),
		})
	}
	return table
}
