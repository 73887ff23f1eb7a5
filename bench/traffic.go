package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"

	"gemini-bridge/internal/engine"
	"gemini-bridge/internal/fakeapi"
)

// bill is what one contender sent to the API.
type bill struct {
	*contender
	launch, question, search, attached, followUp traffic
}

func (b bill) bothTurns() traffic { return slices.Concat(b.attached, b.followUp) }

func (b bill) prefix() string {
	switch {
	case b.session == "":
		return "no history"
	case continues(b.followUp.last(), b.attached.last()):
		return "identical prefix"
	}
	return "changed prefix"
}

// benchTraffic counts requests and bytes, which with a real model are the user's time and money.
func benchTraffic(ctx context.Context, r *rig) error {
	m := &meter{api: r.API}
	front := httptest.NewServer(m)
	defer front.Close()
	r.Env["GOOGLE_GEMINI_BASE_URL"] = front.URL
	samples, err := r.writeSamples("samples")
	if err := errors.Join(err, r.makeRepository(r.Project, 100)); err != nil {
		return err
	}
	var bills []bill
	for _, c := range append([]*contender{r.ours(engine.API), r.ours(engine.CLI), r.apiPeer()}, r.cliPeers()...) {
		b, err := r.bill(ctx, c, m, samples)
		if err != nil {
			return err
		}
		bills = append(bills, b)
	}

	paragraph("Each bridge uses its default model, in a git repository with an AGENTS.md of %s. "+
		"If it keeps no history, its follow-up sends the files again.", size(len(instructions)))
	const question, search, attached = "A question", "A search", "3 MB attached, and a follow-up"
	header(cells("", bills, func(b bill) string { return b.name })...)
	row(cells("Launch", bills, func(b bill) string { return b.launch.String() })...)
	row(cells(question, bills, func(b bill) string { return b.question.String() })...)
	row(cells("Tools that it offers the model", bills, func(b bill) string { return fmt.Sprint(len(b.question.last().ToolNames())) })...)
	row(cells(search, bills, func(b bill) string { return b.search.String() })...)
	row(cells(attached, bills, func(b bill) string { return b.bothTurns().String() })...)
	row(cells("What the follow-up holds", bills, func(b bill) string { return count(samplesIn(b.followUp.last()), "file") + ", " + b.prefix() })...)

	api, cli := bills[0], bills[1]
	targetHeader()
	r.judge(question, engine.API, api.question.atMost(1, 8000))
	r.judge(search, engine.API, api.search.atMost(1, 2000))
	figure, target := count(len(api.bothTurns()), "request")+", "+api.prefix(), "2 requests, identical prefix"
	r.judge(attached, engine.API, verdict{figure, target, figure == target})
	r.judge(question, engine.CLI, cli.question.atMost(1, 8000))
	r.judge(search, engine.CLI, cli.search.atMost(3, 12_000))
	return nil
}

func (r *rig) bill(ctx context.Context, c *contender, m *meter, samples string) (b bill, err error) {
	r.API.Handle(fakeapi.Echo)
	bridge, err := c.launch(ctx)
	if err != nil {
		return b, err
	}
	defer bridge.stop()
	b.contender, b.launch = c, m.take()

	_, questionErr := bridge.askAnew(ctx, args{}, "")
	b.question = m.take()

	r.API.Handle(searchWeb(3))
	searchErr := bridge.search(ctx)
	b.search = m.take()

	const answer = "It is Go."
	r.API.Handle(always(fakeapi.Say(answer)))
	session, attachErr := bridge.ask(ctx, c.attach("What is this?", "samples", samples), "", answer)
	b.attached = m.take()
	arguments := args{"prompt": "Are you sure?"}
	if session == "" {
		arguments = c.attach("Are you sure?", "samples", samples)
	}
	_, followUpErr := bridge.ask(ctx, arguments, session, answer)
	b.followUp = m.take()

	if err := errors.Join(questionErr, searchErr, attachErr, followUpErr); err != nil || c.engine == "" {
		return b, err
	}
	return b, b.checkComplete()
}

// checkComplete fails if our bridge has saved bytes by leaving something out.
func (b bill) checkComplete() error {
	question := b.question.last()
	title, _, _ := strings.Cut(instructions, "\n")
	if files := samplesIn(b.followUp.last()); files != sampleFiles {
		return fmt.Errorf("%s: the follow-up holds %d of %d files", b.name, files, sampleFiles)
	}
	return errors.Join(expect(b.name, string(question.Body), title), expect(b.name, strings.Join(question.ToolNames(), " "), "read"))
}
