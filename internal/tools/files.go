package tools

func fileTools(*Services) []tool { return nil }
