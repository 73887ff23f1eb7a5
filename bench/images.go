package main

import "context"

func benchImages(context.Context, *rig) error { return nil }
