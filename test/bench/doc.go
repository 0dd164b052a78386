// Package bench measures the built broker beside baselines from the same run. Its benchmarks are
// behind the tag bench; docs/operating/performance.md has the method and the figures.
package bench
