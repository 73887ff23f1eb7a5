// Command demo is `make run`: it asks a question and a follow-up through bin/gemini-bridge,
// over MCP, on the api engine. It is not shipped.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gemini-bridge/internal/geminiconfig"
	"gemini-bridge/internal/proc"
	"gemini-bridge/internal/testbed"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	checkout, checkoutErr := testbed.Checkout()
	home, homeErr := os.UserHomeDir()
	env, envErr := geminiconfig.Variables(home, proc.Environ())
	if err := errors.Join(checkoutErr, homeErr, envErr); err != nil {
		return err
	}
	binary := filepath.Join(checkout, "bin", "gemini-bridge")
	if env["GEMINI_API_KEY"] != "" {
		fmt.Println("Found GEMINI_API_KEY: asking Google.")
		return converse(ctx, exec.Command(binary, "--engine", "api"))
	}

	fmt.Println("No GEMINI_API_KEY: the bridge will talk to a local stand-in API, which only echoes.")
	fmt.Println("These are not answers from Gemini. Put a key in ~/.gemini/.env to ask Google.")
	bed, err := testbed.NewWithoutCLI()
	if err != nil {
		return err
	}
	return errors.Join(converse(ctx, bed.Command(binary)), bed.Close())
}

func converse(ctx context.Context, bridge *exec.Cmd) error {
	client, err := testbed.Launch(ctx, bridge)
	if err != nil {
		return err
	}
	defer client.Close()
	session := ""
	for _, question := range []string{"In one sentence, what is the Model Context Protocol?", "Now say it in five words."} {
		fmt.Printf("\n> %s\n", question)
		began := time.Now()
		result, err := client.Call(ctx, "gemini_prompt", testbed.Args{"prompt": question, "model": "flash", "session_id": session})
		if err != nil {
			return err
		}
		if result.Raw.IsError {
			return errors.New(result.Text)
		}
		fmt.Printf("%s\n(%s)\n", result.Text, time.Since(began).Round(time.Millisecond))
		session = result.SessionID
	}
	return nil
}
