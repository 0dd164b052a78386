package reference

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	inlineLink  = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkResolves(t *testing.T) {
	for _, page := range manualPages(t) {
		assert.Empty(t, brokenLinks(t, repository, page), page)
	}
}

func TestIndexListsEveryPage(t *testing.T) {
	listed := linksOf(t, repository, "docs/README.md")
	unlisted := []string{"README.md", "docs/README.md", "docs/monitoring.md"}
	for _, page := range manualPages(t) {
		if !slices.Contains(unlisted, page) {
			assert.Contains(t, listed, strings.TrimPrefix(page, "docs/"))
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte("# Top\n" +
			"[ok](#top) [ok](sub/b.md#2-use---wait) [ok](sub) [ok](https://example.com/x) `[code](x.md)`\n" +
			"[bad](#bottom) [bad](b.md) ![bad](x.png) [bad](sub/b.md#comment) [bad](../../a.md)\n")},
		"docs/sub/b.md": {Data: []byte("## 2. Use `--wait`\n```sh\n# comment\n```\n")},
	}
	want := []string{"#bottom", "b.md", "x.png", "sub/b.md#comment", "../../a.md"}
	assert.Equal(t, want, brokenLinks(t, files, "docs/a.md"))
}

func manualPages(t *testing.T) []string {
	pages := []string{"README.md"}
	err := fs.WalkDir(repository, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	require.NoError(t, err)
	return pages
}

func brokenLinks(t *testing.T, files fs.FS, page string) []string {
	var broken []string
	for _, link := range linksOf(t, files, page) {
		file, anchor, _ := strings.Cut(link, "#")
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		_, err := fs.Stat(files, target)
		if err != nil || anchor != "" && !slices.Contains(anchorsOf(t, files, target), anchor) {
			broken = append(broken, link)
		}
	}
	return broken
}

// linksOf returns a page's relative links.
func linksOf(t *testing.T, files fs.FS, page string) []string {
	var links []string
	text := inlineCode.ReplaceAllString(proseOf(t, files, page), "")
	for _, match := range inlineLink.FindAllStringSubmatch(text, -1) {
		if !strings.Contains(match[1], "://") {
			links = append(links, match[1])
		}
	}
	return links
}

// anchorsOf returns the anchors that GitHub gives a page's headings.
func anchorsOf(t *testing.T, files fs.FS, page string) []string {
	var anchors []string
	for _, match := range heading.FindAllStringSubmatch(proseOf(t, files, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// proseOf returns a page without its code blocks.
func proseOf(t *testing.T, files fs.FS, page string) string {
	text, err := fs.ReadFile(files, page)
	require.NoError(t, err)
	return codeBlock.ReplaceAllString(string(text), "")
}
