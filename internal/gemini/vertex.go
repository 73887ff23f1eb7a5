package gemini

// SignsInToVertex reports whether the user has chosen Vertex AI under the CLI's /auth.
func (s *Service) SignsInToVertex() bool {
	u, err := loadUser(s.opts.Home, s.opts.Env, s.opts.StateDir)
	return err == nil && u.signIn() == "vertex-ai"
}
