package tools

func adminTools(*Services) []tool { return nil }
