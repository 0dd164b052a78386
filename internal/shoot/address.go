package shoot

import (
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
)

// APIServerURL returns the address at which people reach a Shoot's API server, or "" if it has none yet.
func APIServerURL(shoot *gardener.Shoot) string {
	for _, name := range []string{
		constants.AdvertisedAddressExternal, constants.AdvertisedAddressInternal, constants.AdvertisedAddressUnmanaged,
	} {
		for _, address := range shoot.Status.AdvertisedAddresses {
			if address.Name == name {
				return address.URL
			}
		}
	}
	return ""
}
