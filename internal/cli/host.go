package cli

import "gemini-bridge/internal/hostcmd"

func (b *bridge) newHost() (*hostcmd.Service, error) { return nil, nil }
