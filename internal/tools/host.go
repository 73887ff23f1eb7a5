package tools

func hostTools(*Services) []tool { return nil }
