// Package servicemanager tests the broker with the open-source Service Manager, through its command line smctl.
package servicemanager
