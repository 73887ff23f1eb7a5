package tools

func cliTools(*Services) []tool { return nil }
