package tools

func wrapperTools(*Services) []tool { return nil }
