//! Floats of 16 bits and fewer. They differ only in a few parameters, and each fits an `f32` exactly.

#[derive(Clone, Copy, PartialEq)]
pub struct MiniFloat {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    pub bias: i32,
    pub specials: Specials,
}

/// Which bit patterns are not finite numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Specials {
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

    pub fn widen(self, bits: u32) -> f32 {
        let (top_exponent, top_mantissa) =
            ((1 << self.exponent_bits) - 1, (1 << self.mantissa_bits) - 1);
        let (exponent, mantissa) = (
            bits >> self.mantissa_bits & top_exponent,
            bits & top_mantissa,
        );
        let is_negative = bits >> (self.bits() - 1) & 1 == 1;
        let magnitude = match self.specials {
            // The mantissa tells an infinity from a NaN, and is a NaN's payload.
            Specials::Ieee if exponent == top_exponent => f32::from_bits(
                f32::INFINITY.to_bits()
                    | mantissa << (f32::MANTISSA_DIGITS - 1 - self.mantissa_bits),
            ),
            Specials::AllOnesIsNan if (exponent, mantissa) == (top_exponent, top_mantissa) => {
                f32::NAN
            }
            Specials::NegativeZeroIsNan if is_negative && (exponent, mantissa) == (0, 0) => {
                f32::NAN
            }
            _ => {
                let significand = if exponent == 0 {
                    mantissa
                } else {
                    mantissa | 1 << self.mantissa_bits
                };
                let power = exponent.max(1) as i32 - self.bias - self.mantissa_bits as i32;
                (f64::from(significand) * power_of_two(power)) as f32
            }
        };
        if is_negative { -magnitude } else { magnitude }
    }
}

/// Built from its bits, as `powi` does not promise an exact result.
fn power_of_two(power: i32) -> f64 {
    f64::from_bits(((power + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}
