// Package imagegen makes images and delivers them.
package imagegen

// Service makes images.
type Service struct{}

// Batch is the pictures of one request.
type Batch struct{}
