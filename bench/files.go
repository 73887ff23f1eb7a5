package main

import "context"

func benchFiles(context.Context, *rig) error { return nil }
