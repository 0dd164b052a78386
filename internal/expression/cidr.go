package expression

import (
	"math/big"
	"net/netip"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// cidrSubnetFunction declares cidrSubnet(cidr, bits, index), which splits a range into 2^bits equal blocks
// and returns one of them.
var cidrSubnetFunction = cel.Function("cidrSubnet",
	cel.Overload("cidrSubnet_string_int_int", []*cel.Type{cel.StringType, cel.IntType, cel.IntType}, cel.StringType,
		cel.FunctionBinding(cidrSubnet)))

func cidrSubnet(args ...ref.Val) ref.Val {
	whole, err := netip.ParsePrefix(string(args[0].(types.String)))
	bits, index := int64(args[1].(types.Int)), big.NewInt(int64(args[2].(types.Int)))
	if err != nil {
		return types.NewErr("cidrSubnet needs an address range such as 10.250.0.0/16")
	}
	free := int64(whole.Addr().BitLen() - whole.Bits())
	if bits < 0 || bits > free || index.Sign() < 0 || int64(index.BitLen()) > bits {
		return types.NewErr("%s has no block %s if it is split by %d bits", whole, index, bits)
	}
	bytes := whole.Masked().Addr().AsSlice()
	offset := index.Lsh(index, uint(free-bits)) //nolint:gosec // bits is at most free
	address, _ := netip.AddrFromSlice(offset.Add(offset, new(big.Int).SetBytes(bytes)).FillBytes(bytes))
	return types.String(netip.PrefixFrom(address, whole.Bits()+int(bits)).String())
}
