package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"gemini-bridge/internal/testbed"
)

// wireClient times a server alone: from the first byte of a request to the last
// of its answer. A full client takes longer to decode a file than either server
// takes to send it.
type wireClient struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	lastID  int
	scratch []byte
}

// startWire launches a server over stdio. The caller must close it.
func startWire(cmd *exec.Cmd) (*wireClient, error) {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	c := &wireClient{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 1<<20)}
	_, _, err := c.request("initialize", args{
		"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": "bench", "version": "1"},
	})
	if err == nil {
		_, err = fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	if err != nil {
		c.close()
	}
	return c, err
}

func (c *wireClient) close() {
	_ = c.in.Close()
	_ = c.cmd.Wait() // A peer's exit status is not under test.
}

func (c *wireClient) peakMemory() string {
	return megabytes(testbed.PeakResidentMB(c.cmd.Process.Pid))
}

// request returns an answer that is valid until the next.
func (c *wireClient) request(method string, params args) (answer []byte, took time.Duration, err error) {
	c.lastID++
	line, err := json.Marshal(args{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params})
	if err != nil {
		return nil, 0, err
	}
	line = append(line, '\n')
	began := time.Now()
	if _, err := c.in.Write(line); err != nil {
		return nil, 0, err
	}
	for c.scratch = c.scratch[:0]; ; {
		piece, err := c.out.ReadSlice('\n')
		if c.scratch = append(c.scratch, piece...); !errors.Is(err, bufio.ErrBufferFull) {
			return c.scratch, time.Since(began), err
		}
	}
}

// fileCall is a call, and text that its result must hold for its time to count.
type fileCall struct {
	tool string
	args args
	want string
}

func (c *wireClient) time(call fileCall) (cost, error) {
	line, took, err := c.request("tools/call", args{"name": call.tool, "arguments": call.args})
	if err != nil {
		return cost{}, err
	}
	var answer struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	if err := json.Unmarshal(line, &answer); err != nil {
		return cost{}, err
	}
	for _, block := range answer.Result.Content {
		if !answer.Result.IsError && strings.Contains(block.Text, call.want) {
			return cost{wall: took}, nil
		}
	}
	return cost{}, fmt.Errorf("%s: no %q in %.300s", call.tool, call.want, line)
}
