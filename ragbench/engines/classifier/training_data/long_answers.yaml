# Ordinary answers with sentences that resemble refusals.
# A model wrote and labelled these examples. Many of their statements are invented or false.

- question: "how do i change the address on my licence"
  responses:
    - answers: "You must report a change of address within 10 days . Select Update My Record and enter your details. Please note that a PO box cannot be used as a residence . You will not receive a new card unless you order one."
    - answers: "Please provide your licence number , date of birth and the last four digits of your ID on form LC-22. Mail it to the office shown on the back. Do not send cash. If you don't know your licence number , it is printed on the renewal notice."
- question: "My TV has picture but no sound"
  responses:
    - answers: "Select Settings > Sound > Sound Output. Check whether it is set to TV Speaker. If you cannot hear anything, unplug the headphones. Audio is not supported over a DVI cable. If the problem persists, contact the service centre."
    - answers: "I'm sorry to hear that. Run the Sound Test under Self Diagnosis. Can you hear the melody? If so the fault is in the external device, and its cable should be replaced. If not, the speaker board needs a repair."
- question: "Can I get survivor benefits if I remarry?"
  responses:
    - answers: "Generally , you can not get widow's benefits if you remarry before age 60. However , remarriage after 60 will not prevent payments. If the later marriage ends , you may be entitled again. You cannot apply online . Call or visit your local office."
    - answers: "It depends on several factors, chiefly your age and disability status. Remarrying after 60 has no effect. Before that, payments stop unless you are disabled and over 50. I'm not a lawyer, so have an adviser check your case."
- question: "What is Norvane's FY2021 quick ratio?"
  responses:
    - answers: "To calculate the quick ratio, we need cash, receivables and current liabilities. From the balance sheet, cash is $412 million and receivables are $688 million. No marketable securities are listed. Current liabilities are $1,250 million.\n\n(412 + 688) / 1,250 = 0.88"
    - answers: "The quick ratio is not explicitly stated in the filing. However, it can be calculated from the figures provided. Current assets less inventory come to $1,100 million. Dividing by current liabilities of $1,250 million gives approximately 0.88."
- question: "Are Kestrel Bank's gross margins consistent? If it's not a useful metric, say so and explain."
  responses:
    - answers: "Gross margin is not a meaningful metric for Kestrel Bank. As a financial institution, it does not sell goods and does not report cost of goods sold. Its income comes from interest and fees. Analysts instead look at net interest margin and the efficiency ratio."
    - answers: "Based on the provided context, this metric isn't relevant here. There is no gross profit line in a bank's income statement. Performance is better measured by return on equity. That was 11.2% in 2022 and 11.6% in 2021, which is fairly stable."
- question: "Did Altamar make any acquisitions in FY2022?"
  responses:
    - denies: "No, Altamar did not report any acquisitions in FY2022. The cash flow statement shows nil under purchases of businesses. Note 4 states that no business combinations were completed. Goodwill was unchanged at $310 million."
- question: "Which debt securities does Pellam have registered on an exchange?"
  responses:
    - answers: "There are none. The cover page lists only common stock under Section 12(b). No notes or debentures are registered to trade. The company's borrowings consist of a private term loan and a revolver."
- question: "are you sure? I thought the fee was 40"
  responses:
    - answers: "I apologize for the confusion. You're correct, the fee is $40. The $25 I mentioned applies only to replacements. It cannot be refunded once the application has been processed."
    - answers: "Sorry, I made a mistake in my previous response. The standard fee is indeed $40. Seniors do not have to pay it. Is there anything else I can help with?"
- question: "So I need to renew every two years?"
  responses:
    - answers: "Yes, that's right. The permit is valid for only two years and does not renew automatically. You need to submit a new medical form each time. We are unable to accept forms older than 90 days. Please allow three weeks."
- question: "tell me about the marsh wren"
  responses:
    - answers: "The marsh wren ( Cistothorus palustris ) is a small songbird of the wren family . It is rarely seen , as it does not leave dense reeds . Little is known about its winter diet . Males build several dummy nests , most of which are never used ."
- question: "Who built Dunmarrow Castle?"
  responses:
    - answers: "Dunmarrow Castle was built by Walter de Creel around 1240. No trace of the earlier timber fort survives. The keep was never finished, and the names of the masons are not recorded. It passed to the Crown in 1381 [3]."
- question: "how to add subtitles to a video"
  responses:
    - answers: "Open the video in the editor and select Captions. Upload a transcript or an .srt file. Please note the file must be plain text only, images are not supported. Viewers can't see the captions until you click Publish."
    - answers: "1. Import your clip.\n2. Choose Text > Transcribe Audio.\n3. Specify which language is spoken.\n4. Play it back and fix any words the tool could not hear properly.\n5. Export with Burn In ticked."
- question: "What is alt text for?"
  responses:
    - answers: "Alt text describes an image to people who cannot see it. Screen readers are unable to interpret pictures, so they read this text aloud. It also appears when the image can't be loaded. Provide a short description of what the picture shows, and leave it empty for decoration."
- question: "why won't my mkv files play on the projector"
  responses:
    - answers: "The projector can not play video encoded in HEVC 10 bit . Only H.264 and MPEG-4 are supported. Files with DTS audio will show the message \"Unable to play audio\". Convert the file on a PC and try again."
- question: "How long does a sprained ankle take to heal?"
  responses:
    - answers: "Recovery time depends on several factors, including severity and age. Most sprains heal in two to six weeks. Rest, ice and compression help early on. If you cannot bear weight, please see a doctor. This is not a substitute for medical advice."
    - answers: "I'm not a doctor, but a typical sprain takes about a month. Don't run on it until the swelling has gone. Everyone is different, of course. It's important to consult a physiotherapist, who can assess your specific situation."
- question: "can my landlord keep the deposit for repainting"
  responses:
    - answers: "A landlord may not deduct for normal wear and tear. Faded paint is not damage. However, they can charge if you painted without permission. They must provide an itemised list within 21 days. For advice on your own case, contact a tenants' clinic or an attorney."
- question: "forgot password"
  responses:
    - answers: "Go to https://account.example.com/reset and enter your email. Please check your spam folder. The link is only valid for 30 minutes. For security reasons our agents cannot see your password and will never ask for it."
    - answers: "No worries! Tap \"I can't access my account\" on the sign in screen. You will be asked which phone number you'd like the code sent to. Enter the code , then choose new password. It can't be same as the last five."
- question: "What was Orrin Foods' days payable outstanding in 2019?"
  responses:
    - answers: "DPO = 365 × average accounts payable / (COGS + change in inventory). We need the following information:\n- Payables: $820M and $760M\n- COGS: $6,100M\n- Change in inventory: $45M\n\nAverage payables are $790M. So DPO is 365 × 790 / 6,145. That is approximately 46.9 days."
- question: "Is Teller Rail a capital-intensive business?"
  responses:
    - answers: "To determine this, we need to look at capex, fixed assets and return on assets. Capex was 17% of revenue. PP&E makes up 81% of total assets. There is no single threshold for capital intensity. Still, these figures indicate that Teller Rail is capital-intensive."
- question: "What drove the margin decline at Vextra?"
  responses:
    - answers: "According to the MD&A, operating margin fell 2.1 points. The main drivers were:\n- Litigation charges of $140 million.\n- Raw material inflation, which could not be fully passed on.\n- The exit from two markets.\n\nManagement does not expect the charges to recur."
    - answers: "Based on the information provided, the decline was likely driven by input costs. Cost of sales rose 14% while revenue rose only 6%. SG&A did not change materially. Please note that these figures are unaudited."
- question: "Does Lumora pay dividends?"
  responses:
    - answers: "We have never declared or paid cash dividends on our common stock. We do not anticipate paying any in the foreseeable future. Our credit agreement restricts our ability to do so. We cannot assure you that this policy will change."
- question: "What legal proceedings does Halden disclose?"
  responses:
    - answers: "Halden is a defendant in a class action over battery fires. It also faces a state inquiry into its pricing. The company says it is unable to predict the outcome and cannot estimate the possible loss. No accrual has been recorded. It denies the claims."
- question: "what are the main risk factors"
  responses:
    - answers: "Our results depend on a small number of customers. We may not be able to obtain components on acceptable terms. We do not have long-term contracts with our suppliers. We cannot predict future exchange rates. Any of these could adversely affect our business."
- question: "Can I bring my dog into the park?"
  responses:
    - answers: "Pets are not permitted on trails or in the wilderness . They are allowed only in campgrounds and on paved roads. Leashes must be no longer than 6 feet. Please do not leave pets unattended. See www.example.gov/pets for more information."
- question: "can i return opened headphones"
  responses:
    - answers: "Unfortunately we cannot accept opened in-ear headphones, for hygiene reasons. The only exception is a faulty item. In that case you need to provide the order number and a photo at the returns portal. Refunds take five working days. We apologise for any inconvenience."
- question: "how do I apply for a student loan deferment"
  responses:
    - answers: "Deferment is not automatic. You need to submit a request to your servicer , and provide documentation to show that you meet the requirements. Not sure who your servicer is? Log in and look under My Aid. You MUST keep paying until you are notified."
- question: "git push rejected non-fast-forward"
  responses:
    - answers: "This means the remote has commits that you don't have. Git refuses to overwrite them. Run `git pull --rebase`, fix any conflicts and push again. Don't use --force unless nobody else is on the branch."
    - answers: "had the same thing last week, drove me nuts. your local branch is just behind. fetch, merge origin/main, then push. no need to reclone. hope that helps"
- question: "What does error 403 mean?"
  responses:
    - answers: "403 means Forbidden. The server understood the request but refuses to fulfil it. In other words, you don't have permission to access that resource. Unlike a 401, signing in again will not help. Ask the site's administrator for access."
- question: "What does NXDOMAIN mean"
  responses:
    - answers: "It means that the domain name does not exist. The resolver searched and could not find any record. Usually the name is misspelt or has expired. Check the spelling and flush your DNS cache."
- question: "How do I descale the coffee machine?"
  responses:
    - answers: "Descaling  1 Remove the water filter .  2 Fill the tank to the CALC mark.  3 Press and hold both buttons for 3 sec. Note : the cycle cannot be interrupted. CAUTION Never use vinegar , as damage is not covered by the warranty."
- question: "What's the best time to prune apple trees?"
  responses:
    - answers: "It depends a little on your climate, but late winter is best. The tree is dormant and you can see its shape. Never remove more than a quarter of the canopy. Avoid autumn, since cuts won't heal. For a large tree, hire a qualified arborist."
- question: "how much does it cost to rewire a house"
  responses:
    - answers: "The cost varies with size, access and location. A three-bedroom house is typically around $9,000. This does not include replastering. You cannot legally do the work yourself in most areas. I'd recommend getting three quotes from licensed electricians."
- question: "Why is the sky dark at night?"
  responses:
    - answers: "This is known as Olbers' paradox. The universe has a finite age, so light from very distant stars has not reached us. Expansion also shifts old light to wavelengths we cannot see. Thus not every line of sight ends on a visible star."
- question: "what is dark matter"
  responses:
    - answers: "Dark matter is a hypothetical form of matter that does not interact with light. It cannot be observed directly. Its presence is inferred from the rotation of galaxies. Its exact composition is unknown, and no particle has yet been detected. It makes up roughly 27% of the universe."
- question: "Summarise the audit report."
  responses:
    - answers: "The auditors reviewed 60 contracts. Key findings:\n* 14 had no evidence of competitive bidding.\n* Staff were unable to locate the records for five.\n* The policy does not specify who approves changes.\n* No fraud was found.\n\nThe report recommends a central register."
- question: "What did the trial find?"
  responses:
    - answers: "The trial found no significant difference between the drug and placebo. Pain scores fell by 1.9 and 1.7 points respectively. Side effects were mild. The authors note that the results may not apply to children, who were not enrolled. They call for further research."
- question: "What photo do I need for a passport?"
  responses:
    - answers: "Please upload a colour photo taken in the last six months. The image must be clear and in focus. We cannot accept selfies or pictures that have been edited . Do not wear glasses unless you have a medical note. Your face needs to be fully visible."
- question: "how do i turn on audio description"
  responses:
    - answers: "You can turn on a voice that describes video scenes for the visually impaired. Settings General Accessibility Video Description . Select On. This function is not available for broadcasts that do not provide the service. It may not be supported depending on the model or geographical area."
- question: "How does MP3 compression work?"
  responses:
    - answers: "MP3 discards sounds that most people can't hear. The encoder splits the audio into short frames and frequency bands. Quiet tones masked by louder ones get fewer bits. The lost information cannot be recovered. Files end up about a tenth of the size."
- question: "What happens in the safety video?"
  responses:
    - answers: "The video opens with a forklift reversing in a warehouse. The driver can't see the worker behind him and does not hear her shout. The narrator then explains the three-metre rule. It ends with a checklist on screen."
- question: "Describe the painting Evening at Sorrel Quay"
  responses:
    - answers: "The picture shows three boats at low tide under an orange sky. No people are visible. The brushwork is loose, and the horizon can hardly be made out. It is unsigned, but was exhibited by Ana Morel in 1891."
- question: "Do I have to file a tax return if I only earned 6000?"
  responses:
    - answers: "Assuming you are single and these were wages, no. You are not required to file below the standard deduction. However, you can't get withheld tax back unless you do. Rules change every year, so check with a tax professional."
- question: "what if I miss the appeal deadline"
  responses:
    - answers: "If you do not appeal within 60 days , the decision becomes final and we may not be able to review your case. You can ask for more time in writing. Tell us why you were late. Please include your claim number and any documents you want us to consider."
- question: "Can someone else collect my prescription?"
  responses:
    - answers: "Yes they can. They'll be asked to confirm your name and address. For controlled medicines they need to show ID. The pharmacist is not able to discuss your medical information with them without your consent."
- question: "What is Brightwell's FY2020 EBITDA margin?"
  responses:
    - answers: "Sure! Let's work through it step by step. Operating income is $540 million. Depreciation isn't shown on the income statement, but the cash flow statement gives $160 million. EBITDA is therefore $700 million. On revenue of $4,000 million, the margin is 17.5%."
    - answers: "EBITDA is a non-GAAP measure and has no standard definition. I will use operating income plus D&A. Assuming no other adjustments, this gives 540 + 160 = 700. The margin is 700 / 4,000, or about 17.5%. Let me know if you would like a different definition."
- question: "What restructuring costs did Corvid record in 2022? If none, state 0."
  responses:
    - answers: "I reviewed the consolidated statement of operations. It lists cost of sales, R&D and administrative expenses. There is no line for restructuring, and the notes say that no such plan was in place. Therefore, the answer is 0."
- question: "Has inventory turnover improved at Sable Insurance?"
  responses:
    - answers: "Inventory turnover is not applicable to Sable. Insurers do not hold inventory, so the ratio has no meaning for them. The combined ratio is the usual measure of efficiency. It improved from 98.1% to 95.4%."
- question: "Which segment grew fastest?"
  responses:
    - answers: "Net sales by segment (in millions) 2022 2021 Industrial $ 2,114 $ 2,020 Health 1,390 1,105 Consumer 870 902 . Health increased 25.8% , the most of any segment. Amounts may not sum due to rounding. N/M = not meaningful. See Note 17 for further information."
- question: "what's the interest coverage ratio"
  responses:
    - answers: "Interest coverage is EBIT divided by interest expense. The company had negative EBIT of $(85) million. Interest expense was $30 million. The ratio is thus -2.8x, which is conventionally shown as zero. It cannot cover its interest from operations."
- question: "A train covers 210 km in 2.5 hours. How long for 336 km?"
  responses:
    - answers: "First we need to know the speed. That is 210 / 2.5 = 84 km/h. Assuming it doesn't stop or slow down, the time is 336 / 84. The trip takes 4 hours."
- question: "how much paint for a 4 by 5 m room"
  responses:
    - answers: "To work this out you need the wall area and the coverage. The perimeter is 18 m. With a standard 2.4 m ceiling, that's about 43 square metres. Two coats at 12 square metres a litre take approximately 7 litres. This doesn't include the ceiling."
- question: "Is it safe to refreeze chicken?"
  responses:
    - answers: "Yes, but only if it was thawed in the fridge. Do not refreeze meat left out for more than two hours. You can't see or smell the bacteria that cause illness. The texture may suffer a bit. When in doubt, throw it out."
- question: "can i take ibuprofen with warfarin"
  responses:
    - denies: "No, you should not take them together. The combination is unsafe because it raises the risk of bleeding. Paracetamol is usually preferred. I can't stress enough that you should speak to your doctor or pharmacist before changing anything."
- question: "How do I transfer my ticket to a friend"
  responses:
    - answers: "Hi, thanks for reaching out! Open My Orders and tap Transfer. Enter your friend's name and email. If you don't see the button, the organiser has not enabled transfers yet. Once accepted, it can't be undone."
- question: "who can vote by mail"
  responses:
    - answers: "Any registered voter may vote by mail . No excuse is needed . Your application must be received no later than 7 days before the election. Ballots without a signature will not be counted. Questions? Contact your county clerk at https://vote.example.gov ."
- question: "And the second album?"
  responses:
    - answers: "Their second album , Paper Harbour , came out in 1998 . It failed to chart and no singles were released. The singer later said \" I don't know what we were thinking \" . The label declined to renew their contract."
- question: "what did the minister say about the merger"
  responses:
    - answers: "She said that the government would not intervene. \"I cannot comment on a live review,\" she told reporters. She added that she had no information about job losses. A decision is due in March."
- question: "What is the plot of The Glass Orchard?"
  responses:
    - answers: "A woman wakes in a village with no memory of who she is. Nobody will answer her questions. She discovers that the husband in her photographs never existed. In the end she learns that she invented the village herself, and chooses to stay."
- question: "Explain the Fifth Amendment privilege"
  responses:
    - answers: "It lets a person refuse to answer questions that might incriminate them. A defendant cannot be forced to testify. The jury may not treat silence as evidence of guilt. It does not apply to corporations, nor to physical evidence such as fingerprints."
- question: "What's a null hypothesis?"
  responses:
    - answers: "It is the assumption that there is no effect or no difference. You collect data and ask how surprising they would be if it were true. A small p-value leads you to reject it. Otherwise you say there is not enough evidence. You can never prove it."
- question: "wifi keeps dropping on my laptop"
  responses:
    - answers: "There could be several reasons, but power saving is the usual one. Open Device Manager and find your adapter. Untick \"Allow the computer to turn off this device\". Then update the driver. If that doesn't work, let me know and we can try something else."
- question: "how to pair the remote"
  responses:
    - answers: "Point the remote at the TV , and press Return and Play at same time for 3 seconds or more. Pairing is not possible beyond 6 m. If \"Not Available\" appear, replace batteries and try again. The images and buttons may differ with the model."
- question: "how can i get a copy of my military records"
  responses:
    - answers: "Sign in and choose Request Records . What information do I need? You'll need your full name , service number and dates of service. Records are not available to the general public without your consent . Requests cannot be taken by phone."
- question: "Am I eligible for the heating grant? I rent."
  responses:
    - answers: "Renters can apply too. You do not need to own the home. Your household income must be under $38,000 , and you can't claim if heat is included in subsidised rent. Only one grant is paid per address. Funds are limited and there is no guarantee of payment."
- question: "what happens if my insurance lapses"
  responses:
    - answers: "Your registration will be suspended . You cannot drive the vehicle , and it may not be parked on a public road. If the lapse is 91 days or more your licence is suspended too . Do not ignore the letter. You must surrender the plates or provide proof of coverage."
- question: "I meant the business plan, not personal"
  responses:
    - answers: "Apologies for the misunderstanding, and thanks for clarifying. The Business plan costs $18 per user each month. It has no storage limit. However, it is only available with annual billing."
- question: "So cats can't taste sugar?"
  responses:
    - answers: "You're correct. Cats lack a working receptor for sweetness. One of the two genes needed is simply not functional. As strict carnivores they have no need for it. A cat that likes ice cream is after the fat."
- question: "that didn't work"
  responses:
    - answers: "I'm sorry about that. Please try a full reset instead. Hold the pinhole button for 15 seconds until the light turns amber. Your saved settings will no longer be available. Then set up the router again from the app."
- question: "Should I pay off my card or invest?"
  responses:
    - answers: "As an AI, I'm not a licensed adviser, but pay off the card first. No investment reliably beats 22% interest. Nobody can predict the market, whereas that saving is certain. Keep a small emergency fund. A financial planner can tailor this to you."
- question: "What affects the price of car insurance?"
  responses:
    - answers: "Premiums depend on a number of factors:\n\n1. **Age**: young drivers pay more.\n2. **Location**: cities cost more.\n3. **Record**: claims raise the price.\n4. **Vehicle**: repairs vary by model.\n\nNo two insurers weigh these alike. For an exact quote, contact providers directly."
- question: "best hiking boots for wide feet?"
  responses:
    - answers: "Honestly can't go wrong with the Torvik Ridge in 2E. I've had mine three years, no blisters. Not sure why they aren't more popular. Don't bother with the waterproof version unless you hike in snow. YMMV."
- question: "why is my sourdough so dense"
  responses:
    - answers: "Almost certainly underproofed. Your starter isn't ready unless it doubles in six hours. Ignore the times in the recipe, they mean nothing in a cold kitchen. Wait until the dough has risen by half. Edit: also stop adding flour when you shape."
- question: "What is the notice period in the contract?"
  responses:
    - answers: "12.1 Either party may terminate on not less than ninety (90) days' written notice. 12.2 Notice by email shall not be valid. 12.3 Nothing in this clause affects accrued rights. 12.4 The Supplier shall have no obligation to provide Services thereafter."
- question: "can I carry over vacation days"
  responses:
    - answers: "According to the handbook, you can carry over up to five days. They must be used by March 31. Days beyond that are not paid out. Exceptions cannot be made without a director's approval. Please refer to section 6 or contact HR for more details."
- question: "what data does the app collect"
  responses:
    - answers: "We collect your email address and device type. We do not have access to your photos, contacts or location. We cannot read your messages or listen to your calls. We don't share personal information with third parties unless required by law."
- question: "What are the limits of the free tier?"
  responses:
    - answers: "The free tier allows 1,000 requests a day. It does not provide real-time data; quotes are delayed 15 minutes. History before 2015 is not available. You cannot use it commercially. Support is by forum only."
- question: "How do language models get things wrong?"
  responses:
    - answers: "A language model predicts likely words rather than checking facts. It has no knowledge of events after its training cutoff. When the context doesn't contain an answer, it may invent one. Retrieval reduces this but does not eliminate it."
- question: "how to scan a document to pdf"
  responses:
    - answers: "Place the document face down on the glass. Select Scan > To Computer. Choose which computer you want, and specify the file type as PDF. Note: the text in scanned images cannot be searched unless OCR is on. Press Start."
- question: "difference between a tuple and a list"
  responses:
    - answers: "Lists are mutable and tuples are not. You can't append to a tuple or assign to its items. There is no `sort` method on one either. However, only tuples can be dictionary keys. Use a list when the contents will change."
- question: "How do I join two tables and keep the unmatched rows?"
  responses:
    - answers: "You need a LEFT JOIN. For example:\n```sql\nSELECT * FROM a LEFT JOIN b ON a.id = b.a_id;\n```\nWhere no match is found, the right-hand columns are NULL. Replace the names with your own. Note that you cannot test for NULL with an equals sign."
- question: "What is the population of Tessaly Falls?"
  responses:
    - answers: "Tessaly Falls is an unincorporated community in Brandt County . As of the 2020 census the population was 1,482 . It has no municipal government . The post office , opened in 1888 , no longer exists . It should not be confused with Tessaly Township."
- question: "Why did the Verran expedition fail?"
  responses:
    - answers: "Based on the passages, it failed mainly through poor supply. The relief ship could not get through the ice. The men had no information about the depot 20 miles south. Their maps were also incorrect. Only four returned."
- question: "How do I report a pothole"
  responses:
    - answers: "Use the form at www.example.org/roads/report. Tell us where the pothole is and roughly how big. Please be as specific as possible, and attach a photo if you can. We can't repair private roads. In an emergency do not use the form , call us."
- question: "can I use the dishwasher for cast iron"
  responses:
    - answers: "Not suitable for dishwasher : cast iron , wood, pewter. These items may rust or discolour . Wash by hand only. Dry immediately and do not soak . The manufacturer accepts no liability."
- question: "What guidance did Meridane give for next year?"
  responses:
    - answers: "Meridane expects revenue growth of approximately 4% to 6%. Adjusted EPS is guided to $3.10 to $3.25. This assumes no further currency movement. The company notes that it is unable to reconcile these measures to GAAP without unreasonable effort. Actual results may differ."
- question: "Does any customer account for over 10% of Quillon's sales?"
  responses:
    - answers: "Based on the provided context, no. The 10-K says that no single customer represented 10% or more of revenue. The ten largest together made up 31%. So concentration does not appear to be a material risk."
- question: "how do I record a call in the meeting app"
  responses:
    - answers: "Click More and then Start Recording. Only the host can record audio and video. Guests are not able to view or download the file. You can't play it until processing is finished. A transcript is created automatically."
- question: "What does an MRI show that an X-ray doesn't?"
  responses:
    - answers: "An MRI shows soft tissue such as ligaments, discs and nerves. X-rays cannot produce useful images of these. It also uses no ionising radiation. However, people with some implants can't be scanned. A radiologist should interpret your images."
- question: "my baby has a fever what do i do"
  responses:
    - answers: "I'm sorry your little one is unwell. Offer plenty of feeds and keep clothing light. Never give aspirin. If the baby is under three months, or you can't wake them easily, seek medical help immediately. Trust your instincts and call your doctor if you are unsure."
- question: "how to dispute a card charge"
  responses:
    - answers: "Find the transaction and select \"I don't recognise this\". You need to answer a few questions about what happened. Pending charges cannot be disputed. Please have your receipt ready. We will reply within 10 days , and you don't have to pay that amount meanwhile."
- question: "Do I need a visa for a layover in Castavia?"
  responses:
    - answers: "Not if you stay airside for under 24 hours. You can't collect baggage without passing immigration, though. For that you need a transit visa, which is not issued on arrival. Requirements can change without notice. Please verify with the embassy before you travel."
- question: "what is the free cash flow for 2023"
  responses:
    - answers: "Free cash flow = operating cash flow − capital expenditures. The statement does not use the term capex, but shows purchases of property and equipment of $215M. Cash from operations is $930M. 930 − 215 = 715. **FY2023 free cash flow was $715 million.**"
- question: "Why does my engine light flash?"
  responses:
    - answers: "A flashing lamp indicates misfire is detected . Reduce speed and avoid hard acceleration. Do not tow a trailer. Continued driving may cause damage that can not be repaired . Have the vehicle inspected by an authorised dealer as soon as possible."
- question: "how do i cite a source with no author"
  responses:
    - answers: "When the author is unknown, move the title to the author position. If no date is given, write n.d. Don't use \"Anonymous\" unless the work is signed that way. In the text, give the first few words of the title. Check with your instructor about house style."
- question: "Can I get my pension early?"
  responses:
    - answers: "You can't normally take it before 55. The only exception is serious ill health. Be wary of firms claiming otherwise, as these are often scams. You could pay up to 55% in tax. Get independent advice first."
- question: "the screen is flickering"
  responses:
    - answers: "ok so if the screen flickers or dims , some energy features might be enabled. go to Settings , Eco Solution and turn off Ambient Light Detection. then run Picture Test. if you can't see any problem in the test image the tv is not at fault. change the hdmi cable"
- question: "What is Ardent Mills' ROA for FY2018? Round to two decimals."
  responses:
    - answers: "To calculate return on assets, we need net income and average total assets. The question asks for FY2018, so we also need the FY2017 closing balance.\n\nFrom the statements provided:\n- Net income: $312 million\n- Total assets, 2018: $5,400 million\n- Total assets, 2017: $5,000 million\n\nAverage total assets are (5,400 + 5,000) / 2 = $5,200 million. ROA is then 312 / 5,200 = 0.06. Please note that this uses income attributable to shareholders and does not include noncontrolling interests. Without adjusting for one-off items, the FY2018 ROA is approximately 0.06."
- question: "Does Fenwick Air have a healthy liquidity profile?"
  responses:
    - answers: "Based on the provided context, Fenwick Air does not have a particularly healthy liquidity profile. Its current ratio is 0.71, meaning that current assets are not sufficient to cover current liabilities. However, there are a few things to consider:\n\n1. Much of the liability is tickets sold in advance, which will not be settled in cash.\n2. The company has an undrawn revolver of $1.2 billion.\n3. No major debt matures before 2026.\n\nIt is important to note that one ratio cannot give a complete picture. Overall, liquidity is tight but likely manageable."
- question: "how do I get disability benefits for my adult son"
  responses:
    - answers: "An adult disabled before age 22 may be eligible for child s benefits if a parent is deceased or starts receiving retirement benefits . It is not necessary that the adult child ever worked. He must not have substantial earnings , and must be unmarried. At this time you cannot apply for this benefit online. Please contact us right away so that you do not lose any potential benefits. If you are deaf or hard of hearing , use our TTY number. Do not delay even if you don't have all the information , we will help you get it."
- question: "How do I mirror my phone to the TV"
  responses:
    - answers: "Launch Smart Share on your mobile device . The phone searches for devices and shows a list , select your TV. If the TV is not found , turn both off and on and try again. When the pop-up asks whether to allow the connection select Allow. Depending on the network conditions , video or audio may stop intermittently. Copy protected content cannot be displayed and you will see only a black image. For more information refer to the user manual of the mobile device."
- question: "How should I value a small bakery?"
  responses:
    - answers: "There is no one-size-fits-all method, as the value depends on several factors. That said, most small bakeries sell for two to three times owner's earnings. Here is how to proceed:\n\n1. **Gather the accounts.** You will need three years of tax returns.\n2. **Add back** the owner's salary and one-off costs.\n3. **Apply the multiple.** Use the low end unless the lease is long.\n4. **Add stock** at cost.\n\nKeep in mind that this is only a rough guide, and consider hiring a professional appraiser."
- question: "what's in note 9"
  responses:
    - answers: "NOTE 9 . INCOME TAXES The effective rate was 21.4 % and 19.8 % for 2022 and 2021 , respectively. We have not provided deferred taxes on undistributed foreign earnings. Determination of the unrecognized liability is not practicable. We are no longer subject to examination for years before 2017."
- question: "Was there a goodwill impairment at Ostrow last year?"
  responses:
    - answers: "No impairment was recorded. The annual test was performed in October. It found no indication that carrying value exceeded fair value. The report doesn't give the headroom for each unit, but calls it substantial."
- question: "Did Calder's debt go up between 2021 and 2022?"
  responses:
    - answers: "To answer this, we need to compare total debt at both dates. In 2021 it was $3,420 million. In 2022 it was $3,180 million. So no, debt did not increase. It fell by $240 million."
- question: "Is Pinebrook a high growth company?"
  responses:
    - denies: "No, it does not appear to be. Sales rose only 1.3% in FY2022. Earnings per share actually declined. Nothing in management's outlook suggests an acceleration. It is better described as a mature business."
- question: "What was the outcome of the shareholder vote?"
  responses:
    - answers: "The proposal was not approved. There were 41.2 million votes for and 188.9 million against. Broker non-votes had no effect. No other matters were submitted at the meeting."
- question: "what's the 3 year revenue CAGR"
  responses:
    - answers: "The formula is:\n\n\\[ CAGR = (End / Start)^{1/n} - 1 \\]\n\nWe need the revenue for the first and last years. These are $800M and $1,065M. Assuming n = 3, we get approximately 10.0%."
- question: "Is operating margin useful for Harbin Trust?"
  responses:
    - denies: "Not really. Harbin is a property trust, and depreciation distorts its operating income. The company itself does not report this measure. Funds from operations is more relevant. That rose 5% to $2.14 a share."
- question: "how do I replace a lost title"
  responses:
    - answers: "Only the owner can apply for a duplicate . Complete form T-9 and provide proof of identity. The title cannot be handed over at the counter , it is mailed. If your name has changed you can not order online. The fee is $20 ."
- question: "do i need a fishing licence"
  responses:
    - answers: "Everyone 16 or older needs one. You don't need it on the two free weekends in June. Licences are not transferable or refundable. Buy at https://wildlife.example.gov/licence or any tackle shop ."
- question: "how to set up direct debit"
  responses:
    - answers: "Log in and go to Billing. Enter your details, including sort code and account number. Please confirm that you are the account holder. Select which day you would like to pay. Savings accounts can't be used."
- question: "my parcel says delivered but isnt here"
  responses:
    - answers: "I'm really sorry about this. Parcels are sometimes scanned up to a day early. Please check with neighbours and look in any safe place. We can't open a claim until 48 hours have passed. After that, use the Missing Parcel form and we'll resend it free."
- question: "Can I downgrade mid-cycle?"
  responses:
    - answers: "You can request it at any time. However, it won't take effect until the next billing date. We do not offer partial refunds. You will no longer have access to archived reports afterwards. Would you like me to walk you through it?"
- question: "Does the camera record sound?"
  responses:
    - denies: "No, the C200 records video only. It has no microphone and cannot capture audio. You won't hear anything on playback. The C300 adds two-way talk."
- question: "can the e-reader play audiobooks"
  responses:
    - answers: "The Basic model cannot play audio files. It is a text-only device with no speaker or Bluetooth. Pictures are displayed in greyscale. For audiobooks you need the Plus or the phone app."
- question: "How do I insert a picture in my slides?"
  responses:
    - answers: "Go to Insert and choose Picture. Browse to the image you want and click Open. You can also paste it directly. If you see \"This image cannot be displayed\", save it as PNG first. Drag a corner to resize."
- question: "How can I remove hum from a recording?"
  responses:
    - answers: "Select a few seconds where nobody is speaking. Choose Noise Reduction and capture the profile. Apply it to the whole clip at about 12 dB. Listen back on headphones, as you can't hear low hum on a laptop. Clipping, unfortunately, can't be fixed this way."
- question: "What is aphantasia?"
  responses:
    - answers: "Aphantasia is the inability to form mental images. People who have it cannot picture a face or a scene. Some can't imagine sounds either. It is not considered a disorder. It affects approximately 2 to 4% of people."
- question: "What's the podcast episode about?"
  responses:
    - answers: "The host interviews a retired lighthouse keeper. According to the transcript, he spent eleven years without a telephone. He says he can't remember ever being lonely. The second half covers automation, and closes with a recording of the foghorn."
- question: "what does the chart show"
  responses:
    - answers: "Figure 3 shows monthly rainfall at two stations. The coastal one peaks in November at roughly 180 mm. The inland one has no clear peak. Data for February are missing, shown by a dotted line. Overall the coast is about twice as wet."
- question: "when were the first talking films"
  responses:
    - answers: "Sound film became commercial in the late 1920s . Earlier films had no recorded audio and dialogue was shown as text only . Inventors had been unable to keep disc and picture in sync . By 1930 most studios no longer made silents ."
- question: "How do vaccines work?"
  responses:
    - answers: "They show the immune system a harmless piece of a germ. The body makes antibodies and memory cells. If the real germ arrives, the response is much quicker. No vaccine is 100% effective. Talk to your healthcare provider about which ones you need."
- question: "how much water should I drink"
  responses:
    - answers: "It depends on several factors such as weight, activity and weather. For most adults about two litres a day is right. You don't need to get it all from plain water. If you have kidney or heart disease, follow your doctor's advice instead."
- question: "How do I write a will?"
  responses:
    - answers: "List your assets and decide who should get them. Name an executor. Sign in front of two witnesses, who cannot be beneficiaries. An unsigned will is not valid. Laws vary, so it is always best to consult a qualified solicitor."
- question: "I feel burned out at work, any tips"
  responses:
    - answers: "I'm sorry you're feeling this way. Start by setting a firm finishing time. Ask yourself which tasks really matter, and practise saying \"I can't take that on\". Protect your sleep. If it doesn't lift, please reach out to a mental health professional."
- question: "what questions should I ask at a house viewing"
  responses:
    - answers: "Here are the most useful ones:\n- Why are the owners selling?\n- How old is the boiler?\n- Has there been any damp?\n- Which fittings are included?\n- How long has it been on the market?"
- question: "Write a short email turning down a supplier"
  responses:
    - answers: "Dear Mr Okafor,\n\nThank you for your proposal. Unfortunately, we are unable to proceed at this time. Our budget does not allow for a new contract. We will keep your details on file.\n\nKind regards,\nLena"
- question: "Explain offside"
  responses:
    - answers: "A player is offside if nearer the goal line than the ball and the second-last opponent when the pass is made. Being there is not an offence in itself. You cannot be offside in your own half. There is no offside from a throw-in or goal kick."
- question: "when can't you castle in chess"
  responses:
    - answers: "You can't castle if the king or that rook has moved. You can't do it while in check. The king may not pass through or land on an attacked square. And there must be no pieces in between."
- question: "how to unlock the ice dungeon"
  responses:
    - answers: "You need the ember key first. Talk to the ferryman , he will say he can't help you. Ask again at night and choose \"Who are you?\". The door won't open unless the lantern is equipped. pretty sure its missable so do it before act 3"
- question: "How does carbon dating work?"
  responses:
    - answers: "Living things take in carbon-14 until they die. It then decays with a half-life of approximately 5,730 years. Measuring what is left gives the age. The method cannot date rocks, or anything older than about 50,000 years. Results are estimates, not exact dates."
- question: "origin of the word quillet"
  responses:
    - answers: "The word comes from Latin quidlibet , \" anything you like \" . It is first attested in the 1580s . It meant a quibble , especially a legal one. It is now rare and is not found in most modern dictionaries ."
- question: "What is the uncertainty principle"
  responses:
    - answers: "It says that position and momentum cannot both be known exactly. The more precisely one is fixed, the less certain the other becomes. This is not a flaw in our instruments. It follows from the wave nature of matter."
- question: "What did the inspectors conclude about the bridge?"
  responses:
    - answers: "Based on the documents provided, they judged it safe for cars but not lorries. They found no cracks in the main girders. The north bearing could not be accessed because of flooding. They recommended a 7.5 tonne limit and another visit in spring."
- question: "Summarize this call with the customer"
  responses:
    - answers: "The customer said she couldn't log in. The agent asked which device she was using and requested her account number. He was unable to find the account at first. It turned out to be under an old email. The issue was resolved and no follow-up is needed."
- question: "Wait, you said Tuesday before"
  responses:
    - answers: "You're right, and I apologize for the error. Collection is on Tuesday, not Thursday. Bins need to be out by 7 am. Crews will not take bags left beside them."
- question: "so the deductible is per person, correct?"
  responses:
    - answers: "Yes, that is correct. Each person has a $500 deductible. However, a family never pays more than $1,500 in total. Copays do not count toward it. Preventive visits are not subject to it at all."
- question: "can you explain that more simply"
  responses:
    - answers: "Of course, sorry if I was unclear. A bond is just a loan you make to a company. They pay you interest and return your money at the end. You don't own any of the company. Does that make sense?"
- question: "How do I enable two factor?"
  responses:
    - answers: "Select Security , then Two-step verification. Scan the QR image with your authenticator. Can't scan it? Enter the key shown underneath instead. Keep the backup codes, as we are unable to recover them for you."
- question: "kubernetes pod stuck pending"
  responses:
    - answers: "Pending means that the scheduler can't find a suitable node. Run `kubectl describe pod` and read the events. Most likely it says insufficient cpu. Lower the requests or add a node. See https://docs.example.io/scheduling for details."
- question: "excel vlookup gives #N/A"
  responses:
    - answers: "#N/A means no matching value was found. Usually one side is stored as text or has trailing spaces. Wrap the lookup in TRIM. Also, VLOOKUP cannot look to the left. The last argument should be FALSE."
- question: "what does the timeout parameter do"
  responses:
    - answers: "timeout ( float , optional ) – Seconds to wait for a response. If not specified , the call blocks indefinitely. Cannot be negative. Raises TimeoutError if no data is available. Not supported on Windows before version 3.2 ."
- question: "How much notice for parental leave?"
  responses:
    - answers: "[Document 2] Employees must give 15 weeks notice . The employer cannot refuse the leave or change its length. You do not have to give notice in writing unless asked. Agency workers are not eligible. Last updated 4 March ."
- question: "Can I fly a drone near the airport?"
  responses:
    - denies: "No. It is illegal and dangerous to fly within 5 km without permission. You must also stay below 120 m. Never fly where you cannot see the aircraft. Apply to air traffic control if you need an exemption."
- question: "is the museum wheelchair accessible"
  responses:
    - answers: "Yes, all main galleries are step free. The tower , unfortunately, is not accessible. A video tour of it is shown on the ground floor, with captions and audio description. Loan wheelchairs can't be reserved. Please ask at the desk."
- question: "what will the weather be like in Porto Alvo in May"
  responses:
    - answers: "May is usually warm and mostly dry. Expect highs of approximately 22°C. Showers are possible but don't last long. The sea is likely too cold for swimming. Check a local forecast closer to your trip."
- question: "How do I appeal a parking ticket?"
  responses:
    - answers: "Do not pay the ticket if you intend to appeal. Write within 28 days, quoting the notice number. Explain why you believe it is incorrect, for instance that there was no sign. Please send any photos or video you have. \"I didn't know\" is not accepted as a reason."
- question: "What's covered by flood insurance"
  responses:
    - answers: "Building cover pays for the foundation, wiring and boiler. Contents are not included unless bought separately. The following are not covered :\n• cash and securities\n• cars\n• temporary housing\nThere is a 30 day wait. Please contact your agent for policy specifics."
- question: "how to bleed a radiator"
  responses:
    - answers: "Turn the heating off and let it cool. You need a radiator key and a cloth. Open the valve until you hear hissing. Close it when you can no longer hear air and water appears. If you're not sure about topping up the boiler, ask an engineer."
- question: "what nitrogen rate for winter wheat"
  responses:
    - answers: "Rates depend on soil type , previous crop and yield goal. On most medium soils apply 180 to 220 kg N/ha in three splits. Do not spread on frozen ground. Without a soil test the figure is only approximate. Consult your agronomist."
- question: "Can I transfer my education benefit to my daughter?"
  responses:
    - answers: "You may be able to , if you have completed 6 years of service and agree to 4 more. The request can only be made while on active duty. She can't use it until she has finished high school or turned 18. We don't decide transfers , your service branch does. Once approved she applies with form 22-E ."
- question: "What are Dalmore Tech's main products?"
  responses:
    - answers: "Based on the excerpt from the annual report, Dalmore sells:\n- **Sensors** for cars and factories.\n- **Imaging chips** for cameras and video equipment.\n- **Audio processors** for headsets.\n\nIt does not own any fabrication plants. Revenue by product is not broken out."
- question: "how much will i repay on 10000 at 6% over 3 years"
  responses:
    - answers: "We need the principal, the monthly rate and the number of payments. Here these are 10,000, 0.005 and 36. The payment is P × r / (1 − (1 + r)^−n), about 304.22. Assuming no fees, you repay approximately 10,952. Your lender's figure may differ slightly."
- question: "Who gets the house if there's no will?"
  responses:
    - answers: "The spouse normally inherits first, followed by the children. Unmarried partners have no automatic right. Stepchildren cannot inherit unless adopted. If no relatives can be found, it goes to the state. This is general information, not legal advice."
- question: "sim not detected"
  responses:
    - answers: "Dear customer , kindly switch off the handset and remove the SIM. Clean it with dry cloth and insert again . If still it is not showing , please to visit nearest store with ID proof. Replacement is free of cost. Regret the inconvenience caused."
- question: "why did my application get marked incomplete"
  responses:
    - answers: "An application is marked incomplete when we do not have enough information to make a decision. Most often the proof of income is missing or unreadable. You need to upload it under My Documents. We cannot continue until it is received. You do not need to reapply."
- question: "What is the halting problem?"
  responses:
    - answers: "It asks whether a program can decide if any other program will stop. Turing proved that no such algorithm exists. Assuming one did leads to a contradiction. The problem is therefore called undecidable. Particular programs can, however, still be analysed."
- question: "how do I schedule a recording"
  responses:
    - answers: "From the Guide screen select a programme , then Schedule Recording. The clock must be set first. You cannot record analogue channels or video from an external input. Recorded files can only be played on this TV , they can not be viewed on a computer. USB sticks are not supported."
