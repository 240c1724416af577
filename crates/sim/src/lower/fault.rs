//! Why a battle cannot go on.

use skirmish_base::number::grouped;
use skirmish_ir::Exit;
use skirmish_ir::engine::Machine;
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::{MoveId, Rules};

use super::{FIRST_FAULT, Lowered};

const MOST_NAMED: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub site: Site,
    pub message: String,
    pub remedy: &'static str,
    /// Whether the message ends with a sentence that the moves to blame must complete.
    pub(super) lists_blamed: bool,
}

impl Fault {
    pub(super) fn new(site: Site, message: String, remedy: &'static str) -> Fault {
        Fault { site, message, remedy, lists_blamed: false }
    }
}

impl Lowered {
    fn stored_fault(&self, exit: Exit) -> Option<Fault> {
        self.faults.lock().ok()?.get(exit.custom_index()?.checked_sub(FIRST_FAULT)?).cloned()
    }

    /// Where the moves to blame are not known, as in the solver, the message goes without its last sentence.
    pub fn fault(&self, exit: Exit) -> Option<Fault> {
        let mut fault = self.stored_fault(exit)?;
        let end = fault.message.rfind(". ").filter(|_| fault.lists_blamed);
        fault.message.truncate(end.unwrap_or(fault.message.len()));
        Some(fault)
    }

    /// Given the machine that has just stopped with `exit`, returns an exit whose fault names the moves to blame.
    #[cold]
    pub(crate) fn explained(&self, exit: Exit, machine: &Machine, rules: &Rules) -> Exit {
        let Some(fault) = self.stored_fault(exit).filter(|fault| fault.lists_blamed) else { return exit };
        let counts = machine.cells(self.outputs.blamed);
        let count_of = |id: MoveId| counts[MoveId::encode(Some(id))];
        let mut blamed = Vec::from_iter(rules.moves.ids().filter(|id| count_of(*id) > 0));
        blamed.sort_by_key(|id| std::cmp::Reverse(count_of(*id)));
        let named = blamed
            .iter()
            .take(MOST_NAMED)
            .map(|id| format!("{} of `{}`", grouped(count_of(*id)), rules.moves[*id].name));
        let mut parts = Vec::from_iter(named.chain((blamed.len() > MOST_NAMED).then(|| "others".to_owned())));
        let last = parts.pop().unwrap_or("nothing".into());
        let listed = if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) };
        let Ok(mut faults) = self.faults.lock() else { return exit };
        faults.push(Fault::new(fault.site, format!("{} {listed}", fault.message), fault.remedy));
        Exit::custom(FIRST_FAULT + faults.len() - 1)
    }
}
