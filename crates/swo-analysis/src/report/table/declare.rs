//! The macro that declares a row.

/// Declares a row's struct and its columns at once.
///
/// A field is `NAME: TYPE => UNIT`, or `NAME as "KEY": …` if JSON calls it otherwise. Its [`Loss`]
/// may follow after a comma, and then calls of [`Column`]'s methods. Its doc comment is its meaning.
/// `+ bounds` after the struct makes it a row of measurements, which has [`Doubts`] and writes its
/// bounds to JSON.
macro_rules! row {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {$(
            $(#[doc = $doc:literal])+
            $(#[serde $serde:tt])?
            $field:ident $(as $key:literal)?: $type:ty
                => $unit:ident $(, $loss:ident)? $(.$method:ident($($argument:expr)?))*;
        )*} $(+ $bounds:ident)?
    ) => {
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name $(<$life>)? {
            $($(#[doc = $doc])+ $(#[serde $serde])? $(#[serde(rename = $key)])? pub $field: $type,)*
            $(#[serde(default)] pub(crate) $bounds: $crate::report::table::Doubts,)?
        }

        const _: () = {
            use $crate::report::table::*;

            impl $(<$life>)? Tabular for $name $(<$life>)? {
                const COLUMNS: &'static [Column] = &[$(
                    Column::new([$($key,)? stringify!($field)][0], Unit::$unit, concat!($($doc),+))
                        $(.loss(Loss::$loss))? $(.$method($($argument)?))*
                ),*];

                fn cell(&self, key: &str) -> Cell<'_> {
                    match key {
                        $(_ if key == [$($key,)? stringify!($field)][0] => self.$field.to_cell(),)*
                        _ => Cell::Unknown,
                    }
                }

                $(fn doubts(&self) -> Option<&Doubts> {
                    Some(&self.$bounds)
                })?
            }

            row!(@measured $name $($bounds)?);
        };
    };
    (@measured $name:ident) => {};
    (@measured $name:ident $bounds:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize_with_bounds(self, serializer)
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                let is_same = |column: &Column| self.cell(column.key) == other.cell(column.key);
                Self::COLUMNS.iter().all(is_same) && self.bounds() == other.bounds()
            }
        }
    };
}
pub(crate) use row;
