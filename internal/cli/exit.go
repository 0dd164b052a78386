package cli

import (
	"errors"
	"io"
)

// The exit codes are public. 2 is left out, since Go ends with it when a program crashes.
const (
	exitError = 1
	// exitBadAnswer means that the command worked, and what it found is bad.
	exitBadAnswer = 3
	// exitInterrupted is what shells report for SIGINT.
	exitInterrupted = 130
)

const exitCodes = `Exit codes: 0 for success, 1 for an error or a failed --wait, and 3 if the command worked and its
answer is bad: there is drift, the doctor's check fails, Gardener refuses a preview, or a watched
rollout halts.`

// codedError ends the program with another code than exitError.
type codedError struct {
	code    int
	message string
}

func (e *codedError) Error() string { return e.message }

// badAnswer is the error of a command that has printed its result and must exit with exitBadAnswer.
func badAnswer(message string) error { return &codedError{exitBadAnswer, message} }

// explain prints a command's error, if it has one, and returns the exit code.
func explain(out io.Writer, err error) int {
	if err == nil {
		return 0
	}
	showLines(out, "trellis: ", err.Error())
	if coded, is := errors.AsType[*codedError](err); is {
		return coded.code
	}
	return exitError
}
