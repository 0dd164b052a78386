package label

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/trellis-broker/trellis/internal/testenv"
)

func TestAnyTextBecomesAValidAndDistinctValue(t *testing.T) {
	assert.Equal(t, "As.it_is-1", Value("As.it_is-1"))
	assert.NotEqual(t, Value("a b"), Value("a/b"))
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a.]{0,80}`)).Draw(t, "text")
		assert.Empty(t, validation.IsValidLabelValue(Value(text)))
		assert.NotEqual(t, Value(text), Value(text+"!"))
	})
}

func TestApplyLeavesOtherLabels(t *testing.T) {
	object := &metav1.ObjectMeta{Labels: map[string]string{"theirs": "x", "dropped": "x", "changed": "x"}}
	Set{"dropped": "", "changed": "y"}.Apply(object)
	assert.Equal(t, map[string]string{"theirs": "x", "changed": "y"}, object.Labels)
}
