//! Floats of 16 bits and fewer. They differ in a few parameters, and each fits an `f32` exactly.

#[derive(Clone, Copy, PartialEq)]
pub(super) struct MiniFloat {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    pub bias: i32,
    pub specials: Specials,
}

/// Which bit patterns are not finite numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Specials {
    /// The highest exponent holds the infinities and NaNs.
    Ieee,
    AllOnesIsNan,
    NegativeZeroIsNan,
    None,
}

impl MiniFloat {
    pub fn bits(self) -> u32 {
        1 + self.exponent_bits + self.mantissa_bits
    }

    /// The number whose sign, exponent and mantissa are the lowest of `bits`.
    pub fn widen(self, bits: u32) -> f32 {
        let top_exponent = (1 << self.exponent_bits) - 1;
        let top_mantissa = (1 << self.mantissa_bits) - 1;
        let is_negative = (bits >> (self.bits() - 1)) & 1 == 1;
        let exponent = (bits >> self.mantissa_bits) & top_exponent;
        let mantissa = bits & top_mantissa;

        let is_all_ones = exponent == top_exponent && mantissa == top_mantissa;
        let is_negative_zero = is_negative && exponent == 0 && mantissa == 0;
        let magnitude = match self.specials {
            Specials::Ieee if exponent == top_exponent => {
                // The mantissa is zero for an infinity, and otherwise a NaN's payload.
                let payload = mantissa << (f32::MANTISSA_DIGITS - 1 - self.mantissa_bits);
                f32::from_bits(f32::INFINITY.to_bits() | payload)
            }
            Specials::AllOnesIsNan if is_all_ones => f32::NAN,
            Specials::NegativeZeroIsNan if is_negative_zero => f32::NAN,
            _ => self.finite_magnitude(exponent, mantissa),
        };
        if is_negative { -magnitude } else { magnitude }
    }

    fn finite_magnitude(self, exponent: u32, mantissa: u32) -> f32 {
        // A subnormal number has no leading one, and the scale of the lowest normal exponent.
        let leading_one = u32::from(exponent > 0) << self.mantissa_bits;
        let power = exponent.max(1) as i32 - self.bias - self.mantissa_bits as i32;
        (f64::from(leading_one | mantissa) * power_of_two(power)) as f32
    }
}

/// Built from its bits, as `powi` does not promise an exact result.
fn power_of_two(power: i32) -> f64 {
    let biased = (power + f64::MAX_EXP - 1) as u64;
    f64::from_bits(biased << (f64::MANTISSA_DIGITS - 1))
}
