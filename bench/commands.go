package main

import "context"

func benchCommands(context.Context, *rig) error { return nil }
