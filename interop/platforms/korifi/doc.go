// Package korifi tests the broker with Korifi, which is Cloud Foundry on Kubernetes, through the command line cf.
package korifi
